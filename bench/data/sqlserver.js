const { ConnectionPool } = require("mssql");
const { columnsOn, definitions, selectRows } = require("./columns");

const KEPT = "tidemark_bench";

/** The benchmark's data on SQL Server 2022 or later, or on Babelfish. Sources are kept from run to run. */
class SqlServer {
  engine = "sqlserver";
  connection = { type: "sqlserver", connectionString: process.env.TEST_SQLSERVER };
  #settings = ConnectionPool.parseConnectionString(process.env.TEST_SQLSERVER);
  #pool = new ConnectionPool({ ...this.#settings, pool: { max: 1 }, requestTimeout: 0 });

  async open() {
    await this.#pool.connect();
    return this;
  }

  /** For ConnectorX. */
  get url() {
    const { server, port = 1433, database, user, password, options } = this.#settings;
    const [login, secret, name] = [user, password, database].map(encodeURIComponent);
    const security = `encrypt=${Boolean(options.encrypt)}&trust_server_certificate=${Boolean(options.trustServerCertificate)}`;
    return `mssql://${login}:${secret}@${server}:${port}/${name}?${security}`;
  }

  /** For freebcp: text mode, with its largest packets. */
  bcpArguments({ schema, table }, direction, file) {
    const { server, port = 1433, database, user, password } = this.#settings;
    const login = ["-S", `${server}:${port}`, "-D", database, "-U", user, "-P", password];
    return [`${schema}.${table}`, direction, file, "-c", "-A", "32767", ...login];
  }

  async query(sql) {
    return (await this.#pool.request().batch(sql)).recordset;
  }

  async version() {
    const [{ version }] = await this.query("select @@version as version");
    return /Babelfish [\d.]+/.exec(version)?.[0] ?? version.split("\n")[0].trim();
  }

  async rows(count) {
    const table = `rows_${count}`;
    const [{ schema, found }] = await this.query(
      `select schema_id('${KEPT}') as [schema], object_id('${KEPT}.${table}') as found`,
    );
    if (!schema) await this.query(`create schema ${KEPT}`);
    // One statement, so no table is kept half made.
    if (!found) await this.query(`select * into ${KEPT}.${table} from (${selectRows(this.engine, 1, count)}) as made`);
    const name = { schema: KEPT, table };
    // The first to read a new table pays for warming it.
    if (!found) await this.query(`select count(*) from ${KEPT}.${table}`);
    return name;
  }

  async #dropSchema(schema) {
    const tables = await this.query(`select name from sys.tables where schema_id = schema_id('${schema}')`);
    for (const { name } of tables) await this.query(`drop table ${schema}.[${name}]`);
    await this.query(`drop schema ${schema}`);
  }

  /** An empty schema that goes when the measure ends. */
  async scratchSchema(bench, name) {
    const schema = `${KEPT}_${process.pid}_${name}`;
    await this.query(`create schema ${schema}`);
    bench.afterwards(() => this.#dropSchema(schema));
    return schema;
  }

  async emptyTable({ schema, table }) {
    await this.query(`drop table if exists ${schema}.${table}`);
    // Babelfish misreads freebcp's decimals unless they take 16 bytes.
    const columns = definitions(this.engine).map((column) => `${column.replace("decimal(18,", "decimal(38,")} null`);
    await this.query(`create table ${schema}.${table} (${columns})`);
  }

  /** The same for tables that hold the same rows, in any order. */
  async checksum({ schema, table }) {
    // As text, these would lose digits.
    const exact = { ratio: "cast(ratio * 1e9 as bigint)", created: "cast(created as datetime2)" };
    const cells = columnsOn(this.engine).map(({ name }) => `${exact[name] ?? name}, '|'`);
    const hash = `cast(cast(hashbytes('MD5', concat(${cells})) as binary(4)) as int)`;
    const [row] = await this.query(
      `select count(*) as count, sum(cast(${hash} as bigint)) as sum from ${schema}.${table}`,
    );
    return `${row.count} rows, checksum ${row.sum}`;
  }

  /** Also what a killed run has left. */
  async dropData() {
    const ours = new RegExp(`^${KEPT}(_[0-9]+_[a-z0-9]+)?$`);
    for (const { name } of await this.query("select name from sys.schemas"))
      if (ours.test(name)) await this.#dropSchema(name);
  }

  close() {
    return this.#pool.close();
  }
}

module.exports = { connect: () => new SqlServer().open() };

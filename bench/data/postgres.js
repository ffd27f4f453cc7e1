const { Client } = require("pg");
const { definitions, selectRows } = require("./columns");

const KEPT = "tidemark_bench";
/** Each table that a transaction makes or drops takes one of the server's locks. */
const TABLES_AT_ONCE = 200;
const SMALL_ROWS = 10;
const LARGE_VALUE_BYTES = 20 * 2 ** 20;

/** Row `n`'s large value: 1 MB that does not compress, repeated beyond the reach of any compressor's window. */
function largeValue(n) {
  const megabyte = `select string_agg(md5(concat(${n}, ' ', i)), '' order by i) from generate_series(1, 32768) as s(i)`;
  return `repeat((${megabyte}), ${LARGE_VALUE_BYTES / 2 ** 20})`;
}

/** The benchmark's data on PostgreSQL. Sources are kept from run to run. */
class Postgres {
  engine = "postgres";
  url = process.env.TEST_POSTGRES;
  connection = { type: "postgres", connectionString: this.url };
  #client = new Client({ connectionString: this.url });

  async open() {
    await this.#client.connect();
    return this;
  }

  async query(sql) {
    return (await this.#client.query(sql)).rows;
  }

  async version() {
    const [row] = await this.query(
      "select current_setting('server_version') as version, current_setting('fsync') as fsync",
    );
    return `PostgreSQL ${row.version}, fsync ${row.fsync}`;
  }

  /** Runs `make` unless the table is there. One statement string is one transaction, so no table is kept half made. */
  async #keep(table, make) {
    const name = `${KEPT}.${table}`;
    await this.query(`select pg_advisory_lock(hashtext('${KEPT}'))`);
    try {
      const [{ found }] = await this.query(`select to_regclass('${name}') as found`);
      if (!found) await this.query(`create schema if not exists ${KEPT}; ${make(name)}`);
      return { schema: KEPT, table, isNew: !found };
    } finally {
      await this.query(`select pg_advisory_unlock(hashtext('${KEPT}'))`);
    }
  }

  async #keepSettled(table, make) {
    const { isNew, ...name } = await this.#keep(table, make);
    // Or the first reader would pay for marking the rows, and autovacuum would come in the middle of a turn.
    if (isNew) await this.query(`vacuum (freeze, analyze) ${KEPT}.${table}`);
    return name;
  }

  rows(count) {
    return this.#keepSettled(`rows_${count}`, (name) => `create table ${name} as ${selectRows(this.engine, 1, count)}`);
  }

  /** A view of `rows(count)` twice over, which spares a table of that size. */
  async rowsTwice(count) {
    const all = `select * from ${KEPT}.${(await this.rows(count)).table}`;
    const { schema, table } = await this.#keep(
      `twice_${count}`,
      (name) => `create view ${name} as ${all} union all ${all}`,
    );
    return { schema, table };
  }

  largeValues(count) {
    return this.#keepSettled(
      `large_${count}`,
      (name) => `create table ${name} (id int, body text); alter table ${name} alter body set storage external;
        insert into ${name} select n, ${largeValue("n")} from generate_series(1, ${count}) as n`,
    );
  }

  /** Tables that hold the rows from 1 on between them, `SMALL_ROWS` each. */
  async smallTables(count) {
    const create = (n) =>
      `create table ${KEPT}.small_${n} as ${selectRows(this.engine, (n - 1) * SMALL_ROWS + 1, n * SMALL_ROWS)}`;
    const numbers = (first, length) => Array.from({ length }, (_, index) => first + index);
    for (let first = 1; first <= count; first += TABLES_AT_ONCE) {
      await this.#keep(`small_${first}`, () => numbers(first, TABLES_AT_ONCE).map(create).join(";"));
    }
    return { tables: numbers(1, count).map((n) => ({ schema: KEPT, table: `small_${n}` })), rows: count * SMALL_ROWS };
  }

  /** An empty schema that goes when the measure ends. */
  async scratchSchema(bench, name) {
    const schema = `${KEPT}_${process.pid}_${name}`;
    const drop = () => this.query(`drop schema if exists ${schema} cascade`);
    bench.afterwards(drop);
    await drop();
    await this.query(`create schema ${schema}`);
    return schema;
  }

  async emptyTable({ schema, table }) {
    await this.query(
      `drop table if exists ${schema}.${table}; create table ${schema}.${table} (${definitions(this.engine)})`,
    );
    // So that no turn pays for writing out the one before.
    await this.query("checkpoint");
  }

  /** The same for tables that hold the same rows, in any order. */
  async checksum({ schema, table }) {
    const [row] = await this.query(`select count(*), sum(hash_record_extended(t, 0)) from ${schema}.${table} as t`);
    return `${row.count} rows, checksum ${row.sum}`;
  }

  /** Also what a killed run has left. */
  async dropData() {
    const tables = await this.query(`select tablename from pg_tables where schemaname = '${KEPT}'`);
    while (tables.length > 0) {
      await this.query(
        `drop table ${tables.splice(0, TABLES_AT_ONCE).map((row) => `${KEPT}.${row.tablename}`)} cascade`,
      );
    }
    const schemas = await this.query(
      `select nspname from pg_namespace where nspname ~ '^${KEPT}(_[0-9]+_[a-z0-9]+)?$'`,
    );
    for (const { nspname } of schemas) await this.query(`drop schema ${nspname} cascade`);
  }

  close() {
    return this.#client.end();
  }
}

module.exports = { connect: () => new Postgres().open(), largeValue };

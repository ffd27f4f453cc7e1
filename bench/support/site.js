const fs = require("node:fs");
const path = require("node:path");
const Sqlite = require("better-sqlite3");
const { TEXT_COLUMNS } = require("../../dist/control/row");
const { bin } = require("../../package.json");
const { timed } = require("./timed");

const CLI = path.join(__dirname, "../..", bin.tidemark);
const TRIGGER = "Daily";
const SLOT = "2024-06-01";
const CONTAINER = "files";

/** A control-table row that copies a table to a Parquet file of its name. `cells` replace its columns. */
function objectRow(source, cells) {
  return {
    SourceObjectSettings: source,
    SinkObjectSettings: { container: CONTAINER, fileName: `${source.table}.parquet` },
    DataLoadingBehaviorSettings: { dataLoadingBehavior: "FullLoad" },
    TopLevelPipelineName: "Bench",
    TriggerName: [TRIGGER],
    ...cells,
  };
}

function controlTableSql(table, rows) {
  const literal = (cell) => (cell ? `'${typeof cell === "string" ? cell : JSON.stringify(cell)}'` : "null");
  const values = rows.map((row, index) => `(${index + 1}, ${TEXT_COLUMNS.map((name) => literal(row[name]))}, 0, '1')`);
  const texts = TEXT_COLUMNS.map((name) => `${name} text`);
  return `create table ${table} (Id int primary key, ${texts}, TaskId int, CopyEnabled boolean);
    insert into ${table} values ${values}`;
}

/** A control table with its ledger, a lake, and the tidemark.yaml that joins them to a source. */
class Site {
  static #made = 0;

  /** `source` and `sink` are connections. Without a sink, files go to the folder `lake`. */
  constructor(bench, { source, sink, rows }) {
    this.name = `site${++Site.#made}`;
    this.folder = bench.path(this.name);
    this.configFile = path.join(this.folder, "tidemark.yaml");
    this.lake = path.join(this.folder, "lake");
    this.files = path.join(this.lake, CONTAINER, "*.parquet");
    Object.assign(this, { bench, source, sink: sink ?? { type: "folder", path: this.lake }, rows });
  }

  /** Starts afresh, with a ledger that is migrated and empty. */
  async reset() {
    fs.rmSync(this.folder, { recursive: true, force: true });
    fs.mkdirSync(this.lake, { recursive: true });
    const { meta, table } = await (this.bench.ledger === "postgres" ? this.#onPostgres() : this.#onSqlite());
    const config = {
      control: { connection: "meta", table },
      connections: { meta, source: this.source, sink: this.sink },
      pipelines: { Bench: { source: "source", sink: "sink" } },
      triggers: { [TRIGGER]: {} },
    };
    fs.writeFileSync(this.configFile, JSON.stringify(config, null, 2));
    await this.#cli("migrate");
    return this;
  }

  emptyLake() {
    fs.rmSync(path.join(this.lake, CONTAINER), { recursive: true, force: true });
  }

  /** Times `tidemark run`, and fails unless it reports so many rows, and this status for every object. */
  async run({ rows, status = "copied" }, ...flags) {
    const { figures, stdout } = await this.#cli("run", "--trigger", TRIGGER, "--timestamp", SLOT, ...flags);
    const objects = JSON.parse(stdout).objects.filter((object) => object.status === status);
    const copied = objects.reduce((sum, object) => sum + (object.rows ?? 0), 0);
    if (objects.length !== this.rows.length || copied !== rows) {
      throw new Error(
        `${objects.length} of ${this.rows.length} objects were ${status}, with ${copied} of ${rows} rows`,
      );
    }
    return figures;
  }

  #cli(...args) {
    return timed(this.bench, process.execPath, [CLI, ...args, "--config", this.configFile, "--json"]);
  }

  async #onPostgres() {
    const postgres = await this.bench.server("postgres");
    const table = `${await postgres.scratchSchema(this.bench, this.name)}.control`;
    await postgres.query(controlTableSql(table, this.rows));
    return { meta: postgres.connection, table };
  }

  #onSqlite() {
    const file = path.join(this.folder, "control.db");
    new Sqlite(file).exec(controlTableSql("control", this.rows)).close();
    return { meta: { type: "sqlite", path: file }, table: "control" };
  }
}

/** Tidemark as a contender that copies its objects, of `rows` rows in all, again at each turn. */
async function forcedCopy(bench, options, rows) {
  const site = await new Site(bench, options).reset();
  return { site, before: () => site.emptyLake(), run: () => site.run({ rows }, "--force") };
}

module.exports = { CLI, CONTAINER, SLOT, TRIGGER, Site, forcedCopy, objectRow };

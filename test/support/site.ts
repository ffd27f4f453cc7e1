import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { loadConfig } from "../../src/config/load";
import { TEXT_COLUMNS } from "../../src/control/row";
import { Workspace } from "../../src/copy/workspace";
import { orderRetryOfTrigger, orderRun } from "../../src/operations/orders";
import { runHere } from "../../src/operations/run-here";
import { afterTest } from "./cleanup";
import { startCli } from "./cli";
import { readFile } from "./duckdb";
import { scratchFolder } from "./engines";
import { folderLake } from "./lakes";

export const PIPELINE = "MetadataDrivenCopyTask_mx1_TopLevel";

export function delta(column, start, tidemark) {
  return {
    dataLoadingBehavior: "DeltaLoad",
    watermarkColumnName: column,
    watermarkColumnType: "DateTime",
    watermarkColumnStartValue: start,
    tidemark,
  };
}

/** `{ 1: "copied", 2: "skipped" }` */
export function statuses(report) {
  return Object.fromEntries(report.objects.map((object) => [object.id, object.status]));
}

export function idsWith(status, report) {
  return report.objects.filter((object) => object.status === status).map((object) => object.id);
}

/** A database `db` with ADF's control table, a lake, a database `dw` for table sinks, and a tidemark.yaml that joins them. */
class Site {
  lastId = 0;
  clock = "2025-01-01T00:00:00Z";

  constructor(db, dw, lake, options) {
    this.dw = dw;
    this.db = db;
    this.lake = lake;
    this.control = db.table("MainControlTable_mx1");
    this.folder = scratchFolder();
    this.configFile = path.join(this.folder, "tidemark.yaml");
    this.configure(options);
  }

  configure({ triggers = { Daily: { schedule: "0 0 3 * * *" } }, pipeline, control, connections } = {}) {
    const { db, lake } = this;
    this.sharedWorkspace = undefined;
    this.config = {
      control: { connection: "meta", table: `${db.schema}.MainControlTable_mx1`, ...control },
      connections: { meta: db.settings, erp: db.settings, dw: this.dw.settings, lake: lake.settings, ...connections },
      pipelines: { [PIPELINE]: { source: "erp", sink: "lake", maxConcurrentCopies: 4, ...pipeline } },
      triggers,
    };
    fs.writeFileSync(this.configFile, stringify(this.config, { aliasDuplicateObjects: false }));
  }

  async createControlTable(twoColumns) {
    const { identity, text, datetime2, bit } = this.db.engine.types;
    const own = `, LastTriggeredTimestamp ${datetime2} default '1900-01-01', IsLastTriggerSuccessful ${bit} default '0'`;
    const texts = TEXT_COLUMNS.map((name) => `${name} ${text}`).join(", ");
    await this.db.run(
      `create table ${this.control} (Id ${identity}, ${texts}, TaskId int, CopyEnabled ${bit}${twoColumns ? own : ""})`,
    );
  }

  /** The scenarios' table: A, B and C, dated 1 to 3 June. */
  async createTable(name) {
    const { identity, datetime } = this.db.engine.types;
    await this.db.run(
      `create table ${this.db.table(name)} ("ID" ${identity}, "NAME" varchar(10), update_timestamp ${datetime})`,
    );
    await this.insert(name, ["A", "2024-06-01"], ["B", "2024-06-02"], ["C", "2024-06-03"]);
  }

  async insert(table, ...rows) {
    const values = rows.map(([name, time]) => `(${this.db.text(name)}, ${this.db.text(time)})`).join(", ");
    await this.db.run(`insert into ${this.db.table(table)} ("NAME", update_timestamp) values ${values}`);
  }

  /** Adds a control-table row that copies `table` to `<table>.parquet`. `cells` replace its columns. Returns its Id. */
  async addObject(table, cells = {}) {
    const row = {
      SourceObjectSettings: { schema: this.db.schema, table },
      CopySourceSettings: { partitionOption: "None", sqlReaderQuery: null },
      SinkObjectSettings: this.file(`${table}.parquet`),
      CopyActivitySettings: { translator: null },
      TopLevelPipelineName: PIPELINE,
      TriggerName: ["Sandbox", "Manual", "Daily"],
      DataLoadingBehaviorSettings: { dataLoadingBehavior: "FullLoad" },
      TaskId: 0,
      CopyEnabled: 1,
      ...cells,
    };
    const values = Object.values(row).map((cell) => this.cell(cell));
    await this.db.run(`insert into ${this.control} (${Object.keys(row).join(", ")}) values (${values.join(", ")})`);
    return ++this.lastId;
  }

  /** `SinkObjectSettings` for a file in the lake. */
  file(fileName, folderPath = null) {
    return { fileName, folderPath, fileSystem: this.lake.container };
  }

  /** Cells that send a row to a table of the connection `dw`, with these `CopySinkSettings`. */
  intoTable(table, settings = { tableOption: "autoCreate" }) {
    return {
      SinkConnectionSettingsName: "dw",
      SinkObjectSettings: { schema: this.dw.schema, table },
      CopySinkSettings: settings,
    };
  }

  cell(value) {
    if (typeof value === "number") return `'${value}'`;
    return this.db.text(value !== null && typeof value === "object" ? JSON.stringify(value, null, 2) : value);
  }

  /** A hand edit. */
  async edit(id, cells) {
    const changes = Object.entries(cells).map(([name, value]) => `${name} = ${this.cell(value)}`);
    await this.db.run(`update ${this.control} set ${changes.join(", ")} where Id = ${id}`);
  }

  /** The two columns of each row, in order of Id: `["2024-06-01 00:00:00", 1]`. */
  async twoColumns() {
    const rows = await this.db.query(
      `select cast(LastTriggeredTimestamp as varchar(30)) as slot, IsLastTriggerSuccessful as flag from ${this.control} order by Id`,
    );
    return rows.map(({ slot, flag }) => [slot.slice(0, 19).padEnd(19, " 00:00:00"), Number(flag)]);
  }

  async loadingSettings(id) {
    const [{ cell }] = await this.db.query(
      `select DataLoadingBehaviorSettings as cell from ${this.control} where Id = ${id}`,
    );
    return cell;
  }

  async watermark(id) {
    return JSON.parse(await this.loadingSettings(id)).watermarkColumnStartValue;
  }

  /** The rows of the lake's files whose names start so, file by file. */
  async rows(prefix = "") {
    const rows = [];
    for (const name of (await this.lake.list()).filter((name) => name.startsWith(prefix))) {
      rows.push(...(await readFile(name, await this.lake.download(name))));
    }
    return rows;
  }

  async names(prefix) {
    return (await this.rows(prefix)).map((row) => row.NAME);
  }

  /** One process's view of the site, with its clock at `at`. */
  workspace(at, options) {
    const now = at === undefined ? undefined : () => new Date(at);
    const workspace = new Workspace(loadConfig(this.configFile, process.env), { now, ...options });
    afterTest(() => workspace.close());
    return workspace;
  }

  /** Runs a trigger in this process, at the time `at`, or in a given workspace. */
  async run({
    workspace,
    trigger = "Daily",
    timestamp,
    increment,
    only,
    force,
    observer,
    at = timestamp ? "2025-01-01T00:00:00Z" : "2024-06-01T03:00:00Z",
  } = {}) {
    const request = {
      triggerName: trigger,
      timestamp: { label: "timestamp", value: timestamp },
      increment: { label: "increment", value: increment },
      only: { label: "only", value: only },
      force,
    };
    const used = workspace ?? this.shared();
    this.clock = at;
    return runHere(used, orderRun(used, request, "cli run"), observer);
  }

  /** Kept between runs, because signing in is the slowest part of a test. */
  shared() {
    this.sharedWorkspace ??= this.workspace(undefined, { now: () => new Date(this.clock) });
    return this.sharedWorkspace;
  }

  async retry(trigger = "Daily") {
    const workspace = this.shared();
    return runHere(workspace, await orderRetryOfTrigger(workspace, trigger, "cli retry"));
  }

  startCli(args, options) {
    return startCli(args, { cwd: this.folder, ...options });
  }

  cli(...args) {
    return this.startCli(args).ended;
  }
}

export async function createSite(engine, { lake = folderLake, sinkEngine, twoColumns = false, ...options } = {}) {
  const db = await engine.create();
  const site = new Site(db, sinkEngine ? await sinkEngine.create() : db, await lake.create(), options);
  await site.createControlTable(twoColumns);
  return site;
}

/** The site of the scenarios: adf_metadata_01 and adf_metadata_02, as Id 1 and 2, both with these cells. */
export async function createScenarioSite(engine, options, cells) {
  const site = await createSite(engine, options);
  for (const table of ["adf_metadata_01", "adf_metadata_02"]) {
    await site.createTable(table);
    await site.addObject(table, cells);
  }
  return site;
}

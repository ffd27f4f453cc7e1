import fs from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { loadConfig } from "../../src/config/load";
import { Settings } from "../../src/control/settings";
import { Workspace } from "../../src/copy/workspace";
import { afterTest } from "../support/cleanup";
import { describeOn, onEveryEngine, postgres, scratchFolder, sqlite, sqlserver } from "../support/engines";
import { createSite, delta } from "../support/site";

const SECRET = `\${KV_{{Secret}}}`;

/** A site whose pipeline has these templates, and whose connection table has these rows. */
async function templateSite(engine, templates, rows) {
  const site = await createSite(engine);
  await site.createTable("t");
  const { text } = engine.types;
  await site.db.run(`create table ${site.db.table("servers")} (Id int, Name ${text}, ConnectionSettings ${text})`);
  site.addConnection = (name, json) =>
    site.db.run(`insert into ${site.db.table("servers")} values (1, ${site.cell(name)}, ${site.cell(json)})`);
  for (const [name, json] of rows(site)) await site.addConnection(name, json);
  const connectionTemplates = templates(site);
  site.configure({
    control: { connectionTable: `${site.db.schema}.servers` },
    pipeline: Object.fromEntries(Object.keys(connectionTemplates).map((role) => [role, role])),
  });
  fs.appendFileSync(site.configFile, stringify({ connectionTemplates }));
  return site;
}

function filled(template, json, environment = {}) {
  const file = path.join(scratchFolder(), "tidemark.yaml");
  const config = {
    control: { connection: "meta", table: "Main", connectionTable: "Servers" },
    connections: { meta: { type: "sqlite", path: "a.db" } },
    connectionTemplates: { t: template },
    pipelines: { Copy: { sink: "t" } },
  };
  fs.writeFileSync(file, stringify(config));
  return loadConfig(file, environment)
    .templates.get("t")
    .fill(Settings.parse("row", JSON.stringify(json)));
}

onEveryEngine((engine) => {
  test("rows reach their sinks through the connection table, and verify, prune and check find them again", async () => {
    const site = await templateSite(
      engine,
      ({ lake }) => ({ sink: { type: "folder", path: `${lake.root}/lake/{{Region}}` } }),
      () => [
        ["Tokyo ", '{ "region": "jp", }'],
        ["Oslo", { Region: "no" }],
        ["Up", { Region: ".." }],
        ["Two", { Region: "a" }],
        ["two", { Region: "b" }],
        ["Broken", "{"],
      ],
    );
    const names = ["tokyo", "Oslo", "Up", "Two", "Lima", null];
    for (const name of names)
      await site.addObject("t", { SinkConnectionSettingsName: name, SinkObjectSettings: { fileName: "t.csv" } });
    expect((await site.run()).objects.map(({ error }) => error)).toEqual([
      undefined,
      undefined,
      expect.stringMatching(/^Row "Up" of .*servers: ConnectionSettings.Region must not/),
      expect.stringContaining("occurs twice, with different settings"),
      expect.stringMatching(/has no row named "lima". Use one of: Tokyo/),
      expect.stringMatching(/Set SinkConnectionSettingsName to a Name in the connection table/),
    ]);
    expect(await site.lake.list()).toEqual(["jp/t.csv", "no/t.csv"]);
    if (engine !== sqlite) return;
    expect(await site.cli("verify", "--only", "1", "2")).toMatchObject({ code: 0 });
    expect((await site.cli("prune", "--json")).json.sinks).toContainEqual({ connection: "sink/oslo", staging: 0 });
    expect(await site.cli("check", "--only", "1", "2")).toMatchObject({ code: 0 });
    expect(await site.cli("check")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('has no row named "lima"'),
    });
  });
});

test("a copy that was sealed is published by another process, from its sink's name alone", async () => {
  const site = await templateSite(
    sqlite,
    ({ lake }) => ({ sink: { type: "folder", path: `${lake.root}/{{Root}}` } }),
    () => [["Lake", { Root: "lake" }]],
  );
  const cells = { SinkObjectSettings: { fileName: "t.csv" }, DataLoadingBehaviorSettings: delta("ID", "0") };
  await site.addObject("t", { SinkConnectionSettingsName: "Lake", ...cells });
  const sink = await site.shared().connections.sink("sink/lake");
  sink.publish = () => Promise.reject(new Error("The power failed."));
  expect((await site.run()).status).toBe("failed");
  await site.db.run("delete from t");
  expect(await site.cli("retry", "--trigger", "Daily")).toMatchObject({ code: 0 });
  expect(await site.names()).toEqual(["A", "B", "C"]);
});

test("an edit of the connection table reaches a process that keeps running", async () => {
  const site = await templateSite(
    sqlite,
    ({ lake }) => ({ sink: { type: "folder", path: `${lake.root}/lake/{{A}}` } }),
    () => [["Lake", { A: "old" }]],
  );
  await site.addObject("t", { SinkConnectionSettingsName: "Lake", SinkObjectSettings: { fileName: "t.csv" } });
  await site.run();
  await site.db.run(`update servers set ConnectionSettings = '{"A": "new"}'`);
  await site.run({ at: "2024-06-02T03:00:00Z" });
  expect(await site.lake.list()).toEqual(["new/t.csv", "old/t.csv"]);
});

test("no secret shows, whether an app setting or the row holds it", async () => {
  const source = { type: "sqlite", path: `${SECRET}.db` };
  const sink = { type: "postgres", connectionString: "postgres://never-opened/dw", password: "{{Password}}" };
  const site = await templateSite(
    sqlite,
    () => ({ source, sink }),
    () => [["A", { Secret: "erp-login", Password: "hunter3" }]],
  );
  const workspace = new Workspace(loadConfig(site.configFile, { KV_ERP_LOGIN: "hunter2" }));
  afterTest(() => workspace.close());
  await workspace.connections.settingsOf("sink/a");
  expect(workspace.explain(new Error("Neither hunter2 nor hunter3"))).toBe("Neither *** nor ***");
});

test("a template's maxConcurrentCopies holds for each of its connections, however rows spell the name", async () => {
  const site = await templateSite(
    sqlite,
    ({ db }) => ({
      source: { type: "sqlite", path: `${path.dirname(db.settings.path)}/{{File}}`, maxConcurrentCopies: 1 },
    }),
    () => [["Erp", { File: "test.db" }]],
  );
  for (const [index, name] of ["Erp", "ERP", " erp"].entries())
    await site.addObject("t", { SourceConnectionSettingsName: name, SinkObjectSettings: site.file(`${index}.csv`) });
  const sink = await site.shared().connections.sink("lake");
  const stage = sink.stage.bind(sink);
  const readers = [];
  sink.stage = async (...args) => {
    const staged = await stage(...args);
    readers.push(await site.db.query("select reading from tidemark_objects where holder is not null"));
    return staged;
  };
  expect((await site.run()).status).toBe("succeeded");
  expect(readers).toEqual(Array(3).fill([{ reading: "source/erp" }]));
});

for (const engine of [postgres, sqlserver]) {
  describeOn(engine, () => {
    test("a source's password comes from the app setting that its row names", async () => {
      const pattern = engine === postgres ? /(?<=\/\/[^:/]*):([^@]*)(?=@)/ : /Password=([^;]*);?/i;
      const [written, password = "unasked"] = pattern.exec(process.env[engine.needs]) ?? [""];
      const site = await templateSite(
        engine,
        ({ db }) => ({
          source: {
            ...db.settings,
            connectionString: db.settings.connectionString.replace(written, ""),
            password: SECRET,
          },
        }),
        () => [
          ["Erp", { Secret: "erp-login" }],
          ["Crm", { Secret: "crm-login" }],
        ],
      );
      for (const name of ["Erp", "Crm"]) await site.addObject("t", { SourceConnectionSettingsName: name });
      const { json } = await site.startCli(["run", "--trigger", "Daily", "--json"], { env: { KV_ERP_LOGIN: password } })
        .ended;
      expect(json.objects).toMatchObject([
        { rows: 3 },
        { error: expect.stringContaining("Secret needs KV_CRM_LOGIN, which is not set") },
      ]);
    });
  });
}

const SQL = { type: "sqlserver", connectionString: "Server={{A}};Encrypt=true" };
const PG = { type: "postgres", connectionString: "postgres://{{User}}@{{Host}}/{{A}}?sslmode=require" };
const BLOB = { type: "blob", url: "https://{{A}}.blob.core.windows.net" };

test.each([
  [SQL, "db\\one,1433", { connectionString: "Server=db\\one,1433;Encrypt=true" }],
  [PG, "a?sslmode=disable&b", { connectionString: "postgres://me%40x@db/a%3Fsslmode%3Ddisable%26b?sslmode=require" }],
  [BLOB, " pond ", { url: "https://pond.blob.core.windows.net" }],
  [
    { ...SQL, password: "{{A}}", connectionString: "Server=a" },
    `a;b"\${HOME}{{User}}`,
    { password: `a;b"\${HOME}{{User}}` },
  ],
  [{ ...SQL, password: `\${FIXED}` }, "a", { password: "{{A}}" }],
])("a value stays a value, case %#", (template, A, expected) => {
  expect(filled(template, { A, User: "me@x", Host: "db" }, { FIXED: "{{A}}" })).toMatchObject(expected);
});

test.each([
  [SQL, "a;Encrypt=false", /^row.A must not hold any of ;/],
  [SQL, '"a', /must not hold any of/],
  [SQL, null, /^row.A is missing, and connectionTemplates.t needs it/],
  [{ ...PG, connectionString: "postgres://{{A}}/db" }, "a/?host=b", /must be part of a host's name/],
  [BLOB, "other.example/", /must be part of a host's name/],
  [{ type: "blob", url: "{{A}}" }, "https://other.example", /must be a URL such as/],
  [{ type: "folder", path: "lake/{{A}}" }, "../up", /must be one folder's name/],
  [{ type: "folder", path: "{{A}}" }, "C:", /must be one folder's name/],
  [
    { ...SQL, connectionString: "Server=a;{{A}}" },
    "a",
    /:\d+: connectionTemplates.t.connectionString lets a row write keys/,
  ],
  [{ ...SQL, password: `\${{{A}}}` }, "HOME", /would let a row read any variable/],
  [{ ...SQL, stagingSchema: "{{A}}" }, "a", /stagingSchema cannot be filled/],
  [{ ...SQL, pasword: "a" }, "a", /connectionTemplates.t.pasword is not a known key/],
])("what would not stay a value is refused, case %#", (template, A, message) => {
  expect(() => filled(template, { A })).toThrow(message);
});

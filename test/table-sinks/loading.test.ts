import { describeOn, ENGINES, onEveryEngine, postgres, sqlite, sqlserver } from "../support/engines";
import { createSite, delta } from "../support/site";
import { gate } from "../support/waiting";

const SINCE_JANUARY = { DataLoadingBehaviorSettings: delta("update_timestamp", "2024-01-01") };
const upsert = (keys, more) => ({
  tableOption: "autoCreate",
  writeBehavior: "Upsert",
  upsertSettings: { useTempDB: true, keys },
  ...more,
});

async function column(site, name = "NAME", table = "copy", order = '"ID"') {
  return (await site.dw.query(`select "${name}" as v from ${site.dw.table(table)} order by ${order}`)).map(
    ({ v }) => v,
  );
}

async function outcome(site, options) {
  const [object] = (await site.run(options)).objects;
  return object.error ?? object.rows;
}

async function stagingTables(site) {
  const { engine, schema } = site.dw;
  const sql =
    engine === sqlite
      ? "select name from sqlite_schema"
      : `select table_name as name from information_schema.tables where table_schema = '${schema}'`;
  return (await site.dw.query(sql)).map(({ name }) => name).filter((name) => /^tidemark_[\da-f]{12}_/.test(name));
}

onEveryEngine((engine) => {
  /** The source is SQLite, so that these tests spend their time on the sink. */
  async function siteWith(cells) {
    const site = await createSite(sqlite, { sinkEngine: engine });
    await site.createTable("t");
    await site.addObject("t", cells(site));
    return site;
  }

  test("a full load appends, as in ADF, unless its pre-copy script empties the table", async () => {
    const site = await siteWith((site) => site.intoTable("copy"));
    await site.run();
    await site.run({ force: true });
    expect(await column(site)).toEqual([..."AABBCC"]);
    const preCopyScript = `${engine === sqlite ? "delete from" : "truncate table"} ${site.dw.table("copy")}`;
    await site.edit(1, site.intoTable("copy", { preCopyScript, writeBehavior: "insert", tableOption: null }));
    expect((await site.run({ force: true })).objects).toMatchObject([{ rows: 3, output: `${site.dw.schema}.copy` }]);
    expect([await column(site), await stagingTables(site)]).toEqual([[..."ABC"], []]);
  });

  test("a load that the table refuses leaves the old rows, truncate included, and the retry reads again", async () => {
    const site = await siteWith((site) => {
      const preCopyScript = `${engine === sqlite ? "delete from" : "truncate table"} ${site.dw.table("copy")}`;
      return { ...SINCE_JANUARY, ...site.intoTable("copy", { preCopyScript }) };
    });
    const { datetime2 } = engine.types;
    await site.dw.run(
      `create table ${site.dw.table("copy")} ("ID" int, "NAME" varchar(10) unique, update_timestamp ${datetime2})`,
    );
    await site.dw.run(`insert into ${site.dw.table("copy")} ("ID", "NAME") values (9, 'old')`);
    await site.insert("t", ["private", "2024-06-04"], ["private", "2024-06-04"]);

    const error = await outcome(site);
    expect(error).toMatch(/unique/i);
    expect(error).not.toContain("private");
    expect([await column(site), await site.watermark(1), await stagingTables(site)]).toEqual([
      ["old"],
      "2024-01-01",
      [],
    ]);

    await site.db.run("update t set NAME = 'E' where ID = 5");
    expect(await outcome(site)).toBe(5);
    expect(await column(site)).toEqual(["A", "B", "C", "private", "E"]);
  });

  test("with an upsert on ID and a lookback, the sink holds A, B, C and D once each", async () => {
    const site = await siteWith((site) => ({ ...SINCE_JANUARY, ...site.intoTable("copy", upsert(["id"])) }));
    await site.run({ timestamp: "2024-06-01" });
    await site.insert("t", ["D", "2024-06-03"]);
    expect(await outcome(site, { timestamp: "2024-06-02" })).toBe(0);
    expect(await outcome(site, { timestamp: "2024-06-03", increment: -1 })).toBe(2);
    expect(await column(site)).toEqual([..."ABCD"]);

    await site.db.run("update t set NAME = 'a', update_timestamp = '2024-06-05' where ID = 1");
    await site.edit(1, site.intoTable("copy", upsert(null)));
    expect(await outcome(site, { timestamp: "2024-06-05" })).toBe(1);
    expect([await column(site), await stagingTables(site)]).toEqual([[..."aBCD"], []]);
  });

  test("of one key's rows the highest watermark wins, even unmapped; a tie or a NULL key fails naming the key", async () => {
    const mappings = [
      { source: { name: "k" }, sink: { name: "ID" } },
      { source: { name: "v" }, sink: { name: "NAME" } },
    ];
    const site = await siteWith((site) => ({
      SourceObjectSettings: { table: "log" },
      DataLoadingBehaviorSettings: delta("at", "2024-01-01"),
      CopyActivitySettings: { translator: { type: "TabularTranslator", mappings } },
      ...site.intoTable("copy", upsert(["ID"])),
    }));
    const add = (...rows) =>
      site.db.run(`insert into log values ${rows.map(([k, v, at]) => `(${k}, '${v}', '2024-06-01 10:00:${at}')`)}`);
    await site.db.run("create table log (k int, v text, at datetime2)");
    await add([1, "second", "00.0000002"], [1, "third", "00.0000003"], [1, "first", "00.0000001"], [2, "only", "00"]);
    expect(await outcome(site)).toBe(4);
    expect(await column(site)).toEqual(["third", "only"]);

    await add([2, "this", "01"], [2, "that", "01"]);
    expect(await outcome(site, { force: true })).toMatch(/1 of the keys in "id" occur more than once.*same watermark/i);
    await add([2, "later", "02"], [null, "keyless", "02"]);
    expect(await outcome(site)).toMatch(/Column "id" holds a value that is NULL, which an upsert's key cannot be/i);
    await site.db.run("delete from log where k is null");
    await site.run();
    expect(await column(site)).toEqual(["third", "later"]);
  });

  test("a table with an identity, a computed column, foreign keys and a trigger is loaded through them", async () => {
    const site = await siteWith((site) => ({
      SourceObjectSettings: { table: "staff" },
      ...site.intoTable("copy", upsert([])),
    }));
    const [copy, audit, child] = ["copy", "audit", "child"].map(site.dw.table);
    const [identity, computed, ...trigger] = {
      SQLite: [
        "integer",
        "int generated always as (id * 2)",
        `create trigger logged after insert on copy begin insert into audit values (new.id); end`,
      ],
      PostgreSQL: [
        "int generated always as identity",
        "int generated always as (id * 2) stored",
        `create function ${site.dw.schema}.log() returns trigger language plpgsql as $$ begin insert into ${audit} values (new.id); return new; end $$`,
        `create trigger logged after insert on ${copy} for each row execute function ${site.dw.schema}.log()`,
      ],
      "SQL Server": [
        "int identity",
        "as (id * 2)",
        `create trigger logged on ${copy} after insert as insert into ${audit} select id from inserted`,
      ],
    }[engine.name];
    for (const sql of [
      `create table ${audit} (id int)`,
      `create table ${copy} (id ${identity} primary key, boss int references ${copy} (id), twice ${computed})`,
      `create table ${child} (id int references ${copy} (id))`,
      ...trigger,
    ]) {
      await site.dw.run(sql);
    }
    await site.db.run("create table staff (id int, boss int, twice int); insert into staff values (10, null, 0)");
    expect(await outcome(site)).toBe(1);
    await site.dw.run(`insert into ${child} values (10)`);
    await site.db.run("insert into staff values (20, null, 0); update staff set boss = 20 where id = 10");
    expect(await outcome(site, { force: true })).toBe(2);
    expect(await site.dw.query(`select * from ${copy} order by id`)).toEqual([
      { id: 10, boss: 20, twice: 20 },
      { id: 20, boss: null, twice: 40 },
    ]);
    expect(await column(site, "id", "audit", "id")).toEqual([10, 20]);
  });

  test("an empty source creates its table, loads 0 rows twice, then its first row", async () => {
    const site = await siteWith((site) => ({ ...SINCE_JANUARY, ...site.intoTable("copy") }));
    await site.addObject("t", site.intoTable("whole"));
    await site.addObject("t");
    await site.db.run("delete from t");
    const counts = async () => (await site.run({ force: true })).objects.map((object) => object.error ?? object.rows);
    expect([await counts(), await counts()]).toEqual([
      [0, 0, 0],
      [0, 0, 0],
    ]);
    expect([
      await column(site),
      await column(site, "NAME", "whole"),
      await site.rows("t.parquet"),
      await site.lake.list(),
    ]).toEqual([[], [], [], ["t.parquet"]]);
    await site.insert("t", ["A", "2024-06-01"]);
    expect(await counts()).toEqual([1, 1, 1]);
    expect([await column(site), await column(site, "NAME", "whole")]).toEqual([["A"], ["A"]]);
  });

  test("a pre-copy script runs for an empty window too, and may drop the table for autoCreate", async () => {
    const site = await siteWith((site) => ({
      ...SINCE_JANUARY,
      ...site.intoTable("copy", {
        tableOption: "autoCreate",
        preCopyScript: `drop table if exists ${site.dw.table("copy")}`,
      }),
    }));
    expect([await outcome(site), await column(site)]).toEqual([3, [..."ABC"]]);
    expect([await outcome(site, { force: true }), await column(site)]).toEqual([0, []]);
  });

  test("a pre-copy script that commits fails the copy, which never passes for published", async () => {
    const site = await siteWith((site) => ({
      ...SINCE_JANUARY,
      ...site.intoTable("copy", { tableOption: "autoCreate", preCopyScript: "commit" }),
    }));
    expect(await outcome(site)).toMatch(/preCopyScript ended the transaction|transaction count/i);
    expect([await column(site), await site.watermark(1), await stagingTables(site)]).toEqual([[], "2024-01-01", []]);
    await site.edit(1, site.intoTable("copy"));
    expect([await outcome(site), await column(site)]).toEqual([3, [..."ABC"]]);
  });

  test("the receipt keeps a repeated publish, or a frozen holder's, from adding rows twice", async () => {
    const site = await siteWith((site) => ({ ...SINCE_JANUARY, ...site.intoTable("copy") }));
    const frozen = site.workspace();
    const freeze = gate(await frozen.connections.sink("dw"), "publish");
    const stale = site.run({ workspace: frozen, timestamp: "2024-06-01" });
    await freeze.reached;
    await site.db.run("update tidemark_objects set lease_until = '2000-01-01'");

    const sink = await site.shared().connections.sink("dw");
    const publish = sink.publish.bind(sink);
    sink.publish = (...args) => Promise.all([publish(...args), publish(...args)]).then(() => publish(...args));
    await site.insert("t", ["D", "2024-06-04"]);
    expect(await outcome(site, { timestamp: "2024-06-02" })).toBe(1);
    freeze.open();
    expect((await stale).objects).toMatchObject([{ status: "copied", rows: 3 }]);
    expect([await column(site), await stagingTables(site)]).toEqual([[..."ABCD"], []]);
  });

  test("receipts that were dropped between two copies of one process are made again", async () => {
    const site = await siteWith((site) => site.intoTable("copy"));
    await site.run();
    await site.dw.run(`drop table ${site.dw.table("tidemark_receipts")}`);
    expect([await outcome(site, { force: true }), await column(site)]).toEqual([3, [..."AABBCC"]]);
  });

  test("settings that cannot work fail naming the key", async () => {
    const site = await siteWith((site) => site.intoTable("absent", {}));
    await site.dw.run(
      `create table ${site.dw.table("keyless")} ("ID" int, "NAME" varchar(10), update_timestamp ${engine.types.datetime2})`,
    );
    await site.addObject("t", site.intoTable("keyless", upsert([])));
    await site.addObject("t", site.intoTable("absent", upsert([])));
    await site.addObject("t", site.intoTable("absent", upsert(["Key"])));
    await site.addObject("t", site.intoTable("absent", { writeBehavior: "merge" }));
    await site.addObject("t", { SinkConnectionSettingsName: "dw" });
    await site.addObject("t", { SinkObjectSettings: { schema: "dbo", table: "t" } });
    expect((await site.run()).objects.map((object) => object.error)).toEqual(
      [
        "absent. Create it, or set CopySinkSettings.tableOption to autoCreate",
        "has no primary key. Name the upsert's keys",
        "to give the upsert its keys",
        'The upsert key "Key" is not among the copied columns',
        'CopySinkSettings.writeBehavior is "merge"',
        "SinkObjectSettings.table is missing",
        "names a table, but the sink holds files",
      ].map((text) => expect.stringContaining(text)),
    );
  });
});

for (const engine of [postgres, sqlserver]) {
  describeOn(engine, () => {
    test("a publish that waits for a lock ends at the timeout, and leaves the old rows", async () => {
      const site = await createSite(sqlite, { sinkEngine: engine });
      await site.createTable("t");
      await site.addObject("t", site.intoTable("copy", upsert(["ID"])));
      await site.run();
      const setTimeoutTo = (timeout) =>
        site.edit(1, { DataLoadingBehaviorSettings: { dataLoadingBehavior: "FullLoad", tidemark: { timeout } } });
      await setTimeoutTo("3s");
      await site.dw.run(`begin transaction; update ${site.dw.table("copy")} set "NAME" = 'mine'`);
      expect(await outcome(site, { force: true })).toContain("longer than its timeout of 3s");
      await site.dw.run("rollback");
      await setTimeoutTo(null);
      expect([await column(site), await outcome(site)]).toEqual([[..."ABC"], 3]);
    });
  });
}

for (const source of ENGINES) {
  describeOn(source, () => {
    test("a text watermark ranks an upsert's rows in the source's own order", async () => {
      const site = await createSite(source, { sinkEngine: sqlite });
      const collation = { SQLite: "nocase", PostgreSQL: '"und-x-icu"', "SQL Server": "Latin1_General_CI_AS" }[
        source.name
      ];
      await site.db.run(`create table ${site.db.table("t")} ("ID" int, "NAME" varchar(10) collate ${collation})`);
      await site.db.run(`insert into ${site.db.table("t")} values (1, 'B'), (1, 'a')`);
      await site.addObject("t", {
        DataLoadingBehaviorSettings: delta("NAME", null),
        ...site.intoTable("copy", upsert(["ID"])),
      });
      expect([await outcome(site), await column(site), await site.watermark(1)]).toEqual([2, ["B"], "B"]);
    });
  });
}

describeOn(sqlserver, () => {
  describeOn(postgres, () => {
    test("keys that PostgreSQL tells apart and SQL Server does not: the highest watermark wins, or the copy fails", async () => {
      const site = await createSite(postgres, { sinkEngine: sqlserver });
      await site.createTable("t");
      await site.insert("t", ["a", "2024-06-05"], ["a ", "2024-06-04"]);
      await site.addObject("t", { ...SINCE_JANUARY, ...site.intoTable("copy", upsert(["NAME"])) });
      await site.addObject("t", site.intoTable("whole", upsert(["NAME"])));
      const [deltaLoad, fullLoad] = (await site.run()).objects;
      expect([deltaLoad.error, await column(site, "ID")]).toEqual([undefined, [2, 3, 4]]);
      expect(fullLoad.error).toMatch(/1 of the keys in "name" occur more than once/i);
    });
  });
});

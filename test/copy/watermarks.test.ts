import { describeOn, onEveryEngine, postgres, sqlite, sqlserver, unlessBabelfish } from "../support/engines";
import { createSite, delta } from "../support/site";

/** A source of tables `(id, wm)`, one for each of `types`, each a delta into CSV. The control database is SQLite. */
async function watermarkSite(engine, types, { start = null, cells } = {}) {
  const site = await createSite(sqlite, { sinkEngine: engine, pipeline: { source: "dw", maxConcurrentCopies: 2 } });
  const { dw } = site;
  for (const [index, type] of types.entries()) {
    await dw.run(`create table ${dw.table(`t${index}`)} (id int, wm ${type})`);
    await site.addObject(`t${index}`, {
      SourceObjectSettings: { schema: dw.schema, table: `t${index}` },
      SinkObjectSettings: site.file(`t${index}.csv`),
      DataLoadingBehaviorSettings: delta("wm", start),
      ...cells,
    });
  }
  let id = 0;
  return Object.assign(site, {
    add: (index, ...values) =>
      dw.run(`insert into ${dw.table(`t${index}`)} values ${values.map((value) => `(${++id}, '${value}')`)}`),
    counts: async (options) =>
      (await site.run({ force: true, ...options })).objects.map((object) => object.error ?? object.rows),
    watermarks: () => Promise.all(types.map((_, index) => site.watermark(index + 1))),
  });
}

const byEngine = (engine, [onSqlite, onPostgres, onSqlServer]) =>
  ({ SQLite: onSqlite, PostgreSQL: onPostgres, "SQL Server": onSqlServer })[engine.name];

onEveryEngine((engine) => {
  const datetime = (digits) => `${engine === postgres ? "timestamp" : "datetime2"}(${digits})`;
  const instant = engine === postgres ? "timestamptz" : "datetimeoffset(6)";

  test("each type of watermark copies a row once, keeps its full precision, and sees the next value up", async () => {
    const cases = [
      // The type, a value, the next value up, and how that is stored.
      ["date", "2024-02-28", "2024-02-29"],
      [datetime(0), "2024-06-01T23:59:59", "2024-06-02T00:00:00"],
      [datetime(6), "2024-08-17T20:46:48.338617", "2024-08-17T20:46:48.338618"],
      [datetime(6), "0001-01-01T00:00:00", "1999-12-31T23:59:59.999999"],
      [instant, "2024-06-01 16:00:01.604805+03:00", "2024-06-01 14:00:00+00:00", "2024-06-01T14:00:00+00:00"],
      ["smallint", "9", "10"],
      ["bigint", "9223372036854775806", "9223372036854775807"],
      ["bigint", "-9223372036854775808", "-9223372036854775807"],
      ["decimal(9,2)", "9.99", "10.00"],
      [
        engine === sqlite ? "decimal_text(38,10)" : "decimal(38,10)",
        "999999999999999999999999999.9999999999",
        "1000000000000000000000000000.0000000000",
      ],
      ["float", "0.1", "0.10000000000000002"],
      ["varchar(10)", "10", "9"],
    ];
    const site = await watermarkSite(
      engine,
      cases.map(([type]) => type),
    );
    const each = (count) => cases.map(() => count);
    for (const [index, [, first]] of cases.entries()) await site.add(index, first);
    expect([await site.counts(), await site.counts()]).toEqual([each(1), each(0)]);
    for (const [index, [, , next]] of cases.entries()) await site.add(index, next);
    expect([await site.counts(), await site.counts()]).toEqual([each(1), each(0)]);
    expect(await site.watermarks()).toEqual(cases.map(([, , next, stored]) => stored ?? next));
  });

  if (engine !== postgres) {
    unlessBabelfish(engine, "keeps 6 fractional digits")("a watermark keeps its seventh digit", async () => {
      const site = await watermarkSite(engine, ["datetime2(7)", "datetimeoffset(7)"]);
      await site.add(0, "2024-08-17 10:00:00.1234561");
      await site.add(1, "2024-08-17 16:00:01.6048050 +03:00");
      expect([await site.counts(), await site.counts(), await site.counts()]).toEqual([
        [1, 1],
        [0, 0],
        [0, 0],
      ]);
      await site.add(0, "2024-08-17 10:00:00.1234567");
      await site.add(1, "2024-08-17 16:00:01.6048051 +03:00");
      expect([await site.counts(), await site.counts()]).toEqual([
        [1, 1],
        [0, 0],
      ]);
      expect(await site.watermarks()).toEqual(["2024-08-17T10:00:00.1234567", "2024-08-17T16:00:01.6048051+03:00"]);
    });
  }

  test("milliseconds that datetime cannot hold exactly are copied once, and shown as the server shows them", async () => {
    const times = ["11:15:07.830", "11:15:07.833", "11:15:07.837", "11:15:07.263", "23:59:59.997"];
    const site = await watermarkSite(
      engine,
      times.map(() => byEngine(engine, ["datetime(3)", "timestamp(3)", "datetime"])),
    );
    for (const [index, time] of times.entries())
      await site.add(index, ...Array(index === 3 ? 1000 : 1).fill(`2024-01-13T${time}`));
    expect([await site.counts(), await site.counts()]).toEqual([
      [1, 1, 1, 1000, 1],
      [0, 0, 0, 0, 0],
    ]);
    expect([...new Set((await site.rows()).map((row) => row.wm))]).toEqual(times.map((time) => `2024-01-13 ${time}`));
  });

  test("a start value finer than the column, or below its range, skips no row", async () => {
    const cases = [
      [engine.types.datetime, "2024-06-01T10:00:00.0029", "2024-06-01T10:00:00.003"],
      [engine.types.datetime, "0001-01-01T00:00:00.000Z", "1753-01-01T00:00:00"],
      [datetime(0), "2024-06-01T10:00:00.9", "2024-06-01T10:00:01"],
      ["date", "2024-06-01T23:59:59+00:00", "2024-06-02"],
      ["decimal(9,2)", "1.009", "1.01"],
      ["smallint", -100000, "-5"],
    ];
    const site = await watermarkSite(
      engine,
      cases.map(([type]) => type),
    );
    for (const [index, [, start, value]] of cases.entries()) {
      await site.edit(index + 1, { DataLoadingBehaviorSettings: delta("wm", start) });
      await site.add(index, value);
    }
    expect(await site.counts()).toEqual(cases.map(() => 1));
  });

  test("the machine's time zone changes neither rows nor watermarks", async () => {
    const site = await watermarkSite(engine, [engine.types.datetime], { start: "2017-10-15T00:00:00+00:00" });
    // 00:30 on that day does not exist in Sao Paulo.
    await site.add(0, "2017-10-15T00:00:00", "2017-10-15T00:30:00", "2017-10-15T12:00:00", "2019-12-19T23:59:17");
    const zones = [
      "UTC",
      "America/Los_Angeles",
      "Asia/Kolkata",
      "America/Sao_Paulo",
      "Asia/Shanghai",
      "Asia/Hong_Kong",
    ];
    for (const [index, TZ] of zones.entries()) {
      await site.edit(1, { DataLoadingBehaviorSettings: delta("wm", "2017-10-15T00:00:00+00:00") });
      await site.startCli(["run", "--trigger", "Daily", "--force"], { env: { TZ } }).ended;
      const times = (await site.rows(`t0-00000${index + 1}`)).map((row) => row.wm.slice(0, 19));
      expect([TZ, ...times, await site.watermark(1)]).toEqual([
        TZ,
        "2017-10-15 00:30:00",
        "2017-10-15 12:00:00",
        "2019-12-19 23:59:17",
        "2019-12-19T23:59:17",
      ]);
    }
  });

  test("a view with no key loads, and a source error never looks like an empty window", async () => {
    const site = await watermarkSite(engine, ["int"]);
    await site.add(0, 1, 2);
    await site.dw.run(`create view ${site.dw.table("v")} as select wm from ${site.dw.table("t0")}`);
    await site.edit(1, { SourceObjectSettings: { schema: site.dw.schema, table: "v" } });
    expect(await site.counts()).toEqual([2]);
    await site.dw.run(`drop view ${site.dw.table("v")}`);
    expect([await site.counts(), await site.watermarks()]).toEqual([[expect.any(String)], ["2"]]);
  });
});

describeOn(postgres, (engine) => {
  test("the login's own date style, zone and float digits change nothing", async () => {
    const site = await watermarkSite(engine, ["timestamptz", "float"], { start: null });
    const url = new URL(site.dw.settings.connectionString);
    url.searchParams.set("options", "-c DateStyle=SQL,DMY -c TimeZone=Asia/Kathmandu -c extra_float_digits=-3");
    site.configure({
      pipeline: { source: "dw" },
      connections: { dw: { type: "postgres", connectionString: url.href } },
    });
    await site.add(0, "2024-01-13 01:11:16.767+00");
    await site.add(1, "0.10000000000000002");
    expect([await site.counts(), await site.counts()]).toEqual([
      [1, 1],
      [0, 0],
    ]);
    expect(await site.watermarks()).toEqual(["2024-01-13T01:11:16.767+00:00", "0.10000000000000002"]);
  });

  test("a numeric with no precision, which travels as text, still compares as a number", async () => {
    const site = await watermarkSite(engine, ["numeric"], { start: "9" });
    await site.add(0, "8.5", "10.25", "100");
    expect([await site.counts(), await site.watermarks()]).toEqual([[2], ["100"]]);
  });
});

describeOn(sqlserver, (engine) => {
  async function rowVersionSite() {
    const site = await watermarkSite(engine, ["rowversion"], { start: "0" });
    return [site, site.dw.table("t0")];
  }

  test("a binary watermark compares as 8 unsigned bytes", async () => {
    const site = await watermarkSite(engine, ["binary(8)"], { start: "0x00000000000007E7" });
    const add = (...values) =>
      site.dw.run(`insert into ${site.dw.table("t0")} values ${values.map((value) => `(1, 0x${value})`)}`);
    await add("00000000000007E7", "7000000000000800", "00000000000007FF");
    expect([await site.counts(), await site.counts()]).toEqual([[2], [0]]);
    await add("80000000000000FF");
    expect([await site.counts(), await site.counts(), await site.watermarks()]).toEqual([
      [1],
      [0],
      ["9223372036854776063"],
    ]);
  });

  test("a rowversion copies only the rows that changed", async () => {
    const [site, table] = await rowVersionSite();
    await site.dw.run(`insert into ${table} (id) values (1), (2), (3)`);
    expect([await site.counts(), await site.counts()]).toEqual([[3], [0]]);
    await site.dw.run(`update ${table} set id = 20 where id = 2`);
    expect([await site.counts(), (await site.rows("t0-000002")).map((row) => row.id)]).toEqual([[1], ["20"]]);
  });

  unlessBabelfish(engine, "lacks MIN_ACTIVE_ROWVERSION")(
    "a rowversion stays below the oldest open transaction",
    async () => {
      const [site, table] = await rowVersionSite();
      const other = await sqlserver.create();
      await other.run(`create table ${other.table("held")} (id int, wm rowversion)`);
      await site.dw.run(`insert into ${table} (id) values (1)`);
      await other.run(`begin transaction; insert into ${other.table("held")} (id) values (1)`);
      await site.dw.run(`insert into ${table} (id) values (2)`);
      expect(await site.counts()).toEqual([1]);
      await other.run("commit");
      expect(await site.counts()).toEqual([1]);
    },
  );

  test("a login whose language reads dates day first copies the same rows", async () => {
    const site = await watermarkSite(engine, ["datetime"], { start: "2024-01-13T01:11:16.767" });
    const connectionString = `${site.dw.settings.connectionString};Current Language=British`;
    site.configure({ pipeline: { source: "dw" }, connections: { dw: { type: "sqlserver", connectionString } } });
    await site.add(0, "2024-01-13T01:11:16.767", "2024-02-01T00:00:00");
    expect([await site.counts(), await site.counts()]).toEqual([[1], [0]]);
  });

  unlessBabelfish(engine, "has no temporal tables")(
    "a temporal table's hidden column can be the watermark",
    async () => {
      const site = await watermarkSite(engine, ["int"]);
      const table = site.dw.table("temporal");
      await site.dw.run(`create table ${table} (id int primary key, wm datetime2 generated always as row start hidden,
      valid_to datetime2 generated always as row end hidden, period for system_time (wm, valid_to))`);
      await site.dw.run(`insert into ${table} (id) values (1)`);
      await site.edit(1, { SourceObjectSettings: { schema: site.dw.schema, table: "temporal" } });
      expect([await site.counts(), await site.counts(), await site.rows()]).toEqual([[1], [0], [{ id: "1" }]]);
    },
  );
});

describeOn(sqlite, (engine) => {
  test("a column that * leaves out can be the watermark", async () => {
    const site = await watermarkSite(engine, ["text"], { cells: { DataLoadingBehaviorSettings: delta("rowid", "1") } });
    await site.add(0, "a", "b");
    expect([await site.counts(), await site.rows(), await site.watermarks()]).toEqual([
      [1],
      [{ id: "2", wm: "b" }],
      ["2"],
    ]);
  });
});

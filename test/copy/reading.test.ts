import { describeOn, onEveryEngine, postgres, sqlite, sqlserver } from "../support/engines";
import { createSite, delta } from "../support/site";
import { until } from "../support/waiting";

const mapped = (...pairs) => ({
  CopyActivitySettings: {
    translator: {
      type: "TabularTranslator",
      typeConversion: true,
      mappings: pairs.map(([from, name]) => ({
        source: { [typeof from === "number" ? "ordinal" : "name"]: from, type: "String" },
        sink: { name },
      })),
    },
  },
});

async function outcomes(site, options) {
  return (await site.run(options)).objects.map((object) => object.error ?? object.rows);
}

onEveryEngine((engine) => {
  test("mappings select, order and rename columns, of tables and of queries", async () => {
    const site = await createSite(engine);
    await site.createTable("t");
    const query = { CopySourceSettings: { sqlReaderQuery: `select * from ${site.db.table("t")} order by 1 desc` } };
    const since = { DataLoadingBehaviorSettings: delta("update_timestamp", "2024-06-02") };
    const rows = [
      mapped(["name", "Label"], [1, "Key"], ["NAME", "Again"]),
      { ...query, ...mapped([2, "Label"]) },
      { ...since, ...mapped(["NAME", undefined]) },
      mapped(["gone", "x"]),
      mapped(["ID", "x"], ["NAME", "x"]),
      { CopyActivitySettings: { translator: { columnMappings: "ID: x" } } },
    ];
    for (const [index, cells] of rows.entries())
      await site.addObject("t", { ...cells, SinkObjectSettings: site.file(`${index}.csv`) });
    expect(await outcomes(site)).toEqual([
      3,
      3,
      1,
      'translator.mappings names the column "gone", which the source lacks. It has: ID, NAME, update_timestamp.',
      expect.stringContaining('fills the column "x" twice'),
      expect.stringContaining("columnMappings is ADF's older form"),
    ]);
    const files = await Promise.all(["0.csv", "1.csv", (await site.lake.list())[2]].map(site.lake.download));
    expect(files.map(String)).toEqual([
      "Label,Key,Again\r\nA,1,A\r\nB,2,B\r\nC,3,C\r\n",
      "Label\r\nC\r\nB\r\nA\r\n",
      "NAME\r\nC\r\n",
    ]);
  });
});

const SESSION_LEVEL = new Map([
  [
    postgres,
    ["select current_setting('transaction_isolation') as level", ["serializable", "repeatable read", "read committed"]],
  ],
  [
    sqlserver,
    [
      "select transaction_isolation_level as level from sys.dm_exec_sessions where session_id = @@spid",
      ["4", "5", "2"],
    ],
  ],
]);

for (const [engine, [sqlReaderQuery, levels]] of SESSION_LEVEL) {
  describeOn(engine, () => {
    const siteReading = (options) =>
      createSite(sqlite, { sinkEngine: engine, pipeline: { source: "dw", maxConcurrentCopies: 1, ...options } });

    test("isolationLevel applies to its row's read, and to no later one", async () => {
      const site = await siteReading();
      for (const [TaskId, isolationLevel] of ["Serializable", "snapshot", null].entries()) {
        await site.addObject("q", {
          TaskId,
          CopySourceSettings: { sqlReaderQuery, isolationLevel },
          SinkObjectSettings: site.file(`${TaskId}.csv`),
        });
      }
      expect(await outcomes(site)).toEqual([1, 1, 1]);
      expect((await site.rows()).map((row) => row.level)).toEqual(levels);
    });

    test("every isolationLevel reads a delta, and an unknown one fails naming the key", async () => {
      const site = await siteReading();
      await site.dw.run(`create table ${site.dw.table("t")} (id int)`);
      await site.dw.run(`insert into ${site.dw.table("t")} values (1), (2)`);
      for (const isolationLevel of [
        "ReadUncommitted",
        "ReadCommitted",
        "RepeatableRead",
        "Serializable",
        "Snapshot",
        "Chaos",
      ]) {
        await site.addObject(isolationLevel, {
          SourceObjectSettings: { schema: site.dw.schema, table: "t" },
          CopySourceSettings: { isolationLevel },
          DataLoadingBehaviorSettings: delta("id", "1"),
        });
      }
      expect(await outcomes(site)).toEqual([
        1,
        1,
        1,
        1,
        1,
        expect.stringContaining('CopySourceSettings.isolationLevel is "Chaos"'),
      ]);
    });

    test("a sink that fails part-way through a long read frees the source for the next", async () => {
      const site = await siteReading();
      const ten = "(values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))";
      const many = `select a.n, '${"x".repeat(200)}' as pad from ${[..."abcde"].map((name) => `${ten} as ${name} (n)`).join(" cross join ")}`;
      for (const name of ["a", "b"]) await site.addObject(name, { CopySourceSettings: { sqlReaderQuery: many } });
      jest
        .spyOn(await site.shared().connections.sink("lake"), "stage")
        .mockImplementationOnce(async (_, { batches }) => {
          for await (const _ of batches) throw new Error("the disk is full");
        });
      expect(await outcomes(site)).toEqual([100_000, "the disk is full"]);
    });
  });
}

describeOn(postgres, (engine) => {
  const sleeping = (site) =>
    site.db.query(
      `select pid from pg_stat_activity where query = 'select pg_sleep(50) as ${site.db.schema}' and state = 'active'`,
    );

  test("a timeout stops the query on the server too", async () => {
    const site = await createSite(engine, { pipeline: { timeout: "1s" } });
    await site.addObject("q", { CopySourceSettings: { sqlReaderQuery: `select pg_sleep(50) as ${site.db.schema}` } });
    const running = outcomes(site);
    await until(async () => (await sleeping(site)).length === 1);
    expect(await running).toEqual([expect.stringContaining("timeout of 1s")]);
    await until(async () => (await sleeping(site)).length === 0, 10_000);
  });

  test("a session ended part-way through a read is read again, never published short", async () => {
    const site = await createSite(engine);
    const counter = site.db.table("counter");
    await site.db.run(`create sequence ${counter}`);
    const sqlReaderQuery = `select n from generate_series(1, 200000) n
      where case when n <> 150000 then true when nextval('${counter}') > 1 then true else pg_terminate_backend(pg_backend_pid()) end`;
    await site.addObject("q", { CopySourceSettings: { sqlReaderQuery }, SinkObjectSettings: site.file("q.csv") });
    expect(await outcomes(site)).toEqual([200_000]);
    expect(String(await site.lake.download("q.csv")).split("\r\n")).toHaveLength(200_002);
    expect(await site.db.query(`select last_value from ${counter}`)).toEqual([{ last_value: "2" }]);
  });
});

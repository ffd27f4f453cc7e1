import { migrateLedger } from "../../src/operations/migrate";
import { pruneNow } from "../../src/operations/prune";
import { cancelGraph } from "../../src/operations/task-cancel";
import { setSuspended } from "../../src/operations/task-suspension";
import { describeOn, onEveryEngine, postgres, sqlite, sqlserver } from "../support/engines";
import { createSite } from "../support/site";
import { until } from "../support/waiting";
import { createTaskSite, errorOf, isLocked, states, withTasks } from "./task-site";

/** The ledger is on SQLite, since only the tasks' own database is under test. */
async function createSqlSite(engine, options) {
  const site = await createTaskSite(sqlite, { sinkEngine: engine, ...options });
  site.runSql = (sql, settings) => {
    site.define({ a: { sql, ...settings } });
    return site.runGraph("a");
  };
  return site;
}

onEveryEngine((engine) => {
  test("the run's slot, id and attempt are bound in any statement of a script", async () => {
    const site = await createSqlSite(engine);
    const log = (value) => `insert into ${site.log} (entry) values (${value});\n`;
    const sql =
      log("cast(:slot as varchar(19))") +
      log("':slot; --'") +
      log(":run_id") +
      log("cast(:attempt + :attempt as varchar(5))");
    site.define({ a: { sql: `${sql} ${site.fragile("a")}`, timeZone: "Asia/Tokyo", slot: "8h" } });
    await site.breakTasks("a");
    await site.runGraph("a", { at: "2024-06-01T23:30:00Z" });
    await site.breakTasks();
    const { runId } = await site.retryGraph("a", { at: "2024-06-03T12:00:00Z" });
    expect(await site.entries()).toEqual(["2024-06-02 08:00:00", ":slot; --", runId, "4", "a"]);
  });

  test("an error in the middle undoes all, or with transaction: false stops there", async () => {
    const site = await createSqlSite(engine);
    await site.breakTasks("before");
    const sql = `${site.fragile("before")};\n${site.note("after")}`;
    expect([errorOf(await site.runSql(sql), "a"), await site.entries()]).toEqual([expect.stringMatching(/null/i), []]);
    expect([(await site.runSql(sql, { transaction: false })).status, await site.entries()]).toEqual([
      "failed",
      ["before"],
    ]);
  });

  test("with transaction: false a script may commit, but not leave a transaction open", async () => {
    const site = await createSqlSite(engine);
    const sql = `begin transaction; ${site.note("kept")}; commit; begin transaction; ${site.note("lost")}`;
    expect(errorOf(await site.runSql(sql, { transaction: false }), "a")).toMatch("left a transaction open");
    expect(await site.entries()).toEqual(["kept"]);
  });

  test("a timeout stops the statement and undoes the task", async () => {
    const site = await createSqlSite(engine);
    const report = await site.runSql(`${site.note("late")}; ${site.endless}`, { timeout: "1s" });
    expect(errorOf(report, "a")).toBe("The task took longer than its timeout of 1s. Raise timeout if it needs more.");
    // This would wait for the receipt if the first attempt still ran.
    site.define({ a: {} });
    expect((await site.retryGraph("a", { allowChanged: true })).status).toBe("succeeded");
    expect(await site.entries()).toEqual(["a"]);
  });

  test("a misspelt parameter fails with the names of the real ones", async () => {
    const site = await createSqlSite(engine);
    expect(errorOf(await site.runSql("select :runid"), "a")).toMatch("The parameters are :slot, :run_id, :attempt.");
  });

  test("one task's temporary table is not the next one's", async () => {
    const site = await createSqlSite(engine);
    const sql = engine === sqlserver ? "create table #work (n int)" : "create temp table work (n int)";
    site.define({ a: { sql }, b: { after: "a", sql } });
    expect((await site.runGraph("a")).tasks).toMatchObject([{ status: "succeeded" }, { status: "succeeded" }]);
  });

  test("migrate --print gives a DBA the table of receipts", async () => {
    const site = await createSqlSite(engine);
    site.define({ a: {} });
    const statements = async () =>
      (await migrateLedger(site.shared(), true)).sinks.find(({ connection }) => connection === "dw").statements;
    for (const statement of await statements()) await site.dw.run(statement);
    expect([await statements(), (await site.runGraph("a")).status]).toEqual([[], "succeeded"]);
  });
});

describeOn(sqlite, () => {
  test("a trigger's body keeps its semicolons, and an error names its line", async () => {
    const site = await createSqlSite(sqlite);
    const sql = `create table t (n); create trigger twice after insert on t begin ${site.note("1")}; ${site.note("2")}; end;\ninsert into t values (:attempt) returning n`;
    expect([(await site.runSql(sql)).status, await site.entries()]).toEqual(["succeeded", ["1", "2"]]);
    expect(errorOf(await site.runSql("select 1;\n\n-- next\nselect * from gone"), "a")).toBe(
      "In the SQL from line 4: no such table: gone",
    );
  });

  test("the ledger outwaits a task of its own process that holds the file's lock for over a minute", async () => {
    const site = await createTaskSite(sqlite);
    site.define({ a: { sql: site.endless, timeout: "2s" } });
    const running = site.runGraph("a");
    await site.untilTask("a", "a");
    await until(() => isLocked(site));
    const real = Date.now;
    let calls = 0;
    const clock = jest.spyOn(Date, "now").mockImplementation(() => real() + 10_000 * calls++);
    const suspended = await setSuspended(site.shared(), "a", true).finally(() => clock.mockRestore());
    expect([suspended.suspended, (await running).status]).toEqual([true, "failed"]);
  });

  test("a task that keeps its own lease from being renewed still runs, and a second start is refused at once", async () => {
    const site = await createTaskSite(sqlite, { control: { lease: "1s" } });
    site.define({ a: { sql: site.endless } });
    const running = site.runGraph("a");
    await until(() => isLocked(site));
    const lapsed = "select 1 from tidemark_task_attempts where julianday(lease_until) < julianday('now')";
    await until(async () => (await site.db.query(lapsed)).length > 0);
    expect(await site.cli("task", "run", "a")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("already running"),
    });
    await cancelGraph(site.shared(), "a");
    expect((await running).status).toBe("cancelled");
  });

  test("turning foreign keys off, which a transaction would ignore, is refused", async () => {
    const site = await createSqlSite(sqlite);
    await site.dw.run(`create table parent (id int primary key); create table child (id references parent on delete cascade);
      insert into parent values (1); insert into child values (1)`);
    const sql = "PRAGMA foreign_keys=OFF;\nbegin; drop table parent; commit;";
    expect(() => site.runSql(sql)).toThrow(/turns foreign_keys off on line 1.*transaction: false/);
    expect((await site.runSql(sql, { transaction: false })).status).toBe("succeeded");
    expect(await site.dw.query("select id from child")).toEqual([{ id: 1 }]);
    expect((await site.runSql("pragma foreign_keys = 'on'; select 1")).status).toBe("succeeded");
  });

  test("a configuration with only tasks needs no control table, and can be given one later", async () => {
    const site = await withTasks(await createSite(sqlite));
    const full = site.config;
    site.config = { control: { connection: "meta" }, connections: full.connections };
    await site.db.rename("MainControlTable_mx1", "away");
    site.define({ a: {} });
    const { runId } = await site.runGraph("a");
    expect(await pruneNow(site.shared(), false)).toMatchObject({ runs: 0, sinks: [{ connection: "lake" }] });
    expect((await migrateLedger(site.shared(), true)).statements).toEqual([]);

    await site.db.rename("away", "MainControlTable_mx1");
    await site.createTable("t");
    await site.addObject("t");
    site.config = full;
    site.define({ a: {} });
    expect([(await site.run()).status, await site.graphRuns("a")]).toMatchObject(["succeeded", [{ runId }]]);
    expect(await site.db.query("select control_table from tidemark_ledger")).toEqual([
      { control_table: "MainControlTable_mx1" },
    ]);
  });
});

describeOn(postgres, () => {
  test("bodies keep their semicolons, and a DO block reads the run's values as settings", async () => {
    const site = await createSqlSite(postgres);
    const name = site.dw.table("add");
    const sql = `begin;
      create procedure ${name}(text) begin atomic insert into ${site.log} (entry) values ($1); ${site.note(";")}; end;
      call ${name}(:slot::date::text);
      do $x$ begin call ${name}(current_setting('tidemark.attempt') || $$;$$); end $x$;
      commit;`;
    expect([states(await site.runSql(sql)), await site.entries()]).toEqual([
      { a: "succeeded" },
      ["2024-06-01", ";", "1;", ";"],
    ]);
  });

  test("a procedure that commits needs transaction: false, as VACUUM does", async () => {
    const site = await createSqlSite(postgres);
    const sql = `do $$ begin ${site.note("once")}; commit; end $$; vacuum ${site.log}`;
    expect(errorOf(await site.runSql(sql), "a")).toMatch(/invalid transaction termination.*set transaction: false/);
    expect([(await site.runSql(sql, { transaction: false })).status, await site.entries()]).toEqual([
      "succeeded",
      ["once"],
    ]);
  });

  test.each(["create temp view v as select :slot", "do $$ begin perform :slot; end $$"])(
    "%s fails at once, naming the setting to read instead",
    async (sql) => {
      const error = errorOf(await (await createSqlSite(postgres)).runSql(sql), "a");
      expect(error).toMatch(/read current_setting\('tidemark.slot'\)\.$/);
    },
  );

  test("a transient fault runs the transaction again", async () => {
    const site = await createSqlSite(postgres);
    const tries = `${site.dw.schema}.tries`;
    await site.dw.run(`create sequence ${tries}`);
    const sql = `${site.note("once")}; select pg_terminate_backend(pg_backend_pid()) where nextval('${tries}') = 1`;
    expect([(await site.runSql(sql)).status, await site.entries()]).toEqual(["succeeded", ["once"]]);
    expect(await site.dw.query(`select last_value::int as tries from ${tries}`)).toEqual([{ tries: 2 }]);
  });
});

describeOn(sqlserver, () => {
  test("GO ends a batch, so a script can create a procedure and a view, and keep a #table", async () => {
    const site = await createSqlSite(sqlserver);
    const [procedure, view] = [site.dw.table("note"), site.dw.table("seen")];
    const sql = `set nocount on
      select :attempt as n into #work
      GO
      create procedure ${procedure} @entry varchar(50) as
        begin transaction; insert into ${site.log} (entry) values (@entry); commit
      GO
      create view ${view} as select 'a\nGO\n' as entry
      go
      exec ${procedure} 'twice'
      GO 2
      insert into ${site.log} (entry) select entry + cast(n as varchar(5)) from ${view}, #work`;
    expect([(await site.runSql(sql)).tasks, await site.entries()]).toMatchObject([
      [{ status: "succeeded" }],
      ["twice", "twice", "a\nGO\n1"],
    ]);
  });

  test.each([
    ["a stray COMMIT", "commit", "ended the task's transaction"],
    ["a ROLLBACK", "rollback", "ended the task's transaction"],
    ["a ROLLBACK and a new transaction", "rollback; begin transaction", "ended the task's transaction"],
    ["a transaction left open", "begin transaction", "left one of its own open"],
    ["RAISERROR", "raiserror('Totals differ', 16, 1)", "Totals differ"],
  ])("%s fails the task, and nothing before or after it stays", async (_, middle, message) => {
    const site = await createSqlSite(sqlserver);
    const report = await site.runSql(`${site.note("before")}; ${middle}; ${site.note("after")}`);
    expect([errorOf(report, "a"), await site.entries()]).toEqual([expect.stringContaining(message), []]);
  });

  test("a script's own transaction may span its batches", async () => {
    const site = await createSqlSite(sqlserver);
    const report = await site.runSql(`begin transaction\nGO\n${site.note("once")}\nGO\ncommit\nGO`);
    expect([report.status, await site.entries()]).toEqual(["succeeded", ["once"]]);
  });

  test("USE hides neither the task's receipt nor the next task's database", async () => {
    const site = await createSqlSite(sqlserver);
    const sql = `${site.note("here")}\nGO\nuse master`;
    site.define({ a: { sql }, b: { after: "a", sql, transaction: false }, c: { after: "b" } });
    expect([(await site.runGraph("a")).status, await site.entries()]).toEqual(["succeeded", ["here", "here", "c"]]);
  });

  test("a script that forces a commit is not run again until a person has looked", async () => {
    const site = await createSqlSite(sqlserver);
    await site.runSql(`${site.note("forced")}; while @@trancount > 0 commit`);
    site.define({ a: {} });
    const error = errorOf(await site.retryGraph("a", { allowChanged: true }), "a");
    expect([error, await site.entries()]).toEqual([expect.stringContaining("committed part-way"), ["forced"]]);
    await site.dw.run(/delete from .*/.exec(error)[0]);
    expect((await site.retryGraph("a")).status).toBe("succeeded");
  });
});

import { cancelGraph } from "../../src/operations/task-cancel";
import { onEveryEngine, postgres, sqlite, sqlserver } from "../support/engines";
import { createTaskSite, errorOf, states } from "./task-site";

const DAY = {
  [sqlite.name]: "strftime('%Y%m%d', :slot) ||",
  [postgres.name]: "to_char(:slot, 'YYYYMMDD') ||",
  [sqlserver.name]: "convert(varchar(8), cast(:slot as date), 112) +",
};
const LETTERS = ["a", "b", "c", "d"];

/** B and C follow A, and D follows C. Each writes a text to its own table, and C's takes only numbers. */
async function createScenario(engine) {
  const site = await createTaskSite(engine);
  const table = (letter) => site.db.table(`table_${letter}`);
  const create = (letter, type) =>
    site.db.run(`create table ${table(letter)} (v ${type})${engine === sqlite ? " strict" : ""}`);
  for (const letter of LETTERS) await create(letter, letter === "c" ? "int" : engine.types.text);
  const insert = (letter) => `insert into ${table(letter)} values (${DAY[engine.name]} '_${letter}')`;
  const tasks = {
    task_a: { sql: insert("a") },
    task_b: { sql: insert("b"), after: ["task_a"] },
    task_c: { sql: insert("c"), after: ["task_a"] },
    task_d: { sql: insert("d"), after: ["task_c"] },
  };
  site.define(tasks);
  return Object.assign(site, {
    tasks,
    async repair() {
      await site.db.run(`drop table ${table("c")}`);
      await create("c", engine.types.text);
    },
    async values() {
      const values = [];
      for (const letter of LETTERS)
        values.push(...(await site.db.query(`select v from ${table(letter)}`)).map(({ v }) => v));
      return values;
    },
  });
}

const ONE_ROW_EACH = LETTERS.map((letter) => `20240601_${letter}`);
const RESUMED = { task_a: "kept", task_b: "kept", task_c: "succeeded", task_d: "succeeded" };

onEveryEngine((engine) => {
  test("a retry runs the failed task and those below it, as a second attempt of the same run", async () => {
    const site = await createScenario(engine);
    await expect(site.retryGraph("task_a")).rejects.toThrow("has never run. Start a run");
    const first = await site.runGraph("task_a");
    expect(first).toMatchObject({ root: "task_a", attempt: 1, status: "failed" });
    expect(states(first)).toEqual({ task_a: "succeeded", task_b: "succeeded", task_c: "failed", task_d: "skipped" });
    expect(errorOf(first, "task_c")).toMatch(/TEXT value in INT column|of type integer|for type integer|converted/);

    await site.repair();
    const second = await site.retryGraph("task_a", { at: "2024-06-02T09:00:00Z" });
    expect([second.runId, second.attempt, second.status, states(second)]).toEqual([
      first.runId,
      2,
      "succeeded",
      RESUMED,
    ]);
    expect(await site.values()).toEqual(ONE_ROW_EACH);

    const runs = await site.graphRuns("task_a");
    expect(runs).toMatchObject([{ status: "succeeded", attempts: [{ status: "failed" }, { status: "succeeded" }] }]);
    expect(runs[0].attempts.map(({ tasks }) => tasks)).toEqual([first.tasks, second.tasks]);
    await expect(site.retryGraph("task_a")).rejects.toThrow(`the last run, ${first.runId}, succeeded. Start a new run`);
  });

  test("a retry is refused after a change, naming the task, unless the change is allowed", async () => {
    const site = await createScenario(engine);
    await site.runGraph("task_a");
    site.define({ ...site.tasks, task_b: { after: ["task_a"] } });
    await expect(site.retryGraph("task_a")).rejects.toThrow(/modified.*: "task_b" changed\. Add --allow-changed/);

    site.define({ ...site.tasks, task_c: { after: ["task_a"] } });
    const retried = await site.retryGraph("task_a", { allowChanged: true });
    expect([states(retried), await site.entries()]).toEqual([RESUMED, ["task_c"]]);
    const [{ attempts }] = await site.graphRuns("task_a");
    expect(attempts.map(({ changedTasks }) => changedTasks)).toEqual([undefined, ["task_c"]]);
  });

  test("a change to the body of a procedure that a task calls does not forbid a retry", async () => {
    const site = await createScenario(engine);
    const name = site.db.table("fill");
    // SQLite has no procedures. A trigger on a view is its nearest kin.
    const [call, create, drop] = {
      [sqlite.name]: [
        `insert into ${name} values (1)`,
        (body) =>
          `create view ${name} as select 1 as x; create trigger body instead of insert on ${name} begin ${body}; end`,
        `drop view ${name}`,
      ],
      [postgres.name]: [
        `call ${name}(:attempt)`,
        (body) => `create procedure ${name}(n int) language plpgsql as $$ begin ${body}; end $$`,
        `drop procedure ${name}`,
      ],
      [sqlserver.name]: [
        `exec ${name} :attempt`,
        (body) => `create procedure ${name} @n int as ${body}`,
        `drop procedure ${name}`,
      ],
    }[engine.name];
    await site.db.run(create(`insert into ${site.db.table("table_c")} values ('text')`));
    site.define({ ...site.tasks, task_c: { after: ["task_a"], sql: call } });
    expect(states(await site.runGraph("task_a")).task_c).toBe("failed");

    await site.db.run(drop);
    await site.db.run(create(site.note("mended")));
    expect([states(await site.retryGraph("task_a")), await site.entries()]).toEqual([RESUMED, ["mended"]]);
  });

  test("a cancel stops the running task and undoes it, and a retry does not repeat the root", async () => {
    const site = await createTaskSite(engine);
    site.define({ a: {}, c: { after: "a", sql: `${site.note("c")}; ${site.endless}` }, d: { after: "c" } });
    const running = site.runGraph("a", { workspace: site.workspace("2024-06-01T04:00:00Z") });
    await site.untilTask("a", "c");
    expect(await cancelGraph(site.shared(), "a")).toMatchObject([{ status: "cancelled" }]);
    expect(states(await running)).toEqual({ a: "succeeded", c: "cancelled", d: "skipped" });

    await site.release();
    expect(states(await site.retryGraph("a"))).toEqual({ a: "kept", c: "succeeded", d: "succeeded" });
    expect(await site.entries()).toEqual(["a", "c", "d"]);
  });

  test("a retry is allowed for 14 days after the last attempt", async () => {
    const site = await createScenario(engine);
    await site.runGraph("task_a", { at: "2024-06-01T04:00:00Z" });
    expect((await site.retryGraph("task_a", { at: "2024-06-15T03:59:00Z" })).attempt).toBe(2);
    expect((await site.retryGraph("task_a", { at: "2024-06-20T04:00:00Z" })).attempt).toBe(3);
    await expect(site.retryGraph("task_a", { at: "2024-07-04T04:10:00Z" })).rejects.toThrow(
      "was on 2024-06-20, more than 14 days ago. Start a new run",
    );
  });

  test("a plain run after a failure is a new run from the root, and the old one can still be named", async () => {
    const site = await createScenario(engine);
    const old = await site.runGraph("task_a");
    await site.repair();
    const fresh = await site.runGraph("task_a", { at: "2024-06-02T04:00:00Z" });
    expect([fresh.attempt, new Set(Object.values(states(fresh)))]).toEqual([1, new Set(["succeeded"])]);
    await expect(site.retryGraph("task_a")).rejects.toThrow("name an older one with --run");
    await expect(site.retryGraph("task_a", { runId: "none" })).rejects.toMatchObject({ kind: "not-found" });

    expect(states(await site.retryGraph("task_a", { runId: old.runId }))).toEqual(RESUMED);
    expect((await site.values()).sort()).toEqual([...ONE_ROW_EACH, ...LETTERS.map((letter) => `20240602_${letter}`)]);
    expect((await site.graphRuns("task_a")).map(({ runId }) => runId)).toEqual([fresh.runId, old.runId]);
  });
});

import { pruneNow } from "../../src/operations/prune";
import { cancelGraph } from "../../src/operations/task-cancel";
import { graphStatuses } from "../../src/operations/task-history";
import { runGraphHere } from "../../src/operations/task-runs";
import { setSuspended } from "../../src/operations/task-suspension";
import { onEveryEngine, sqlite } from "../support/engines";
import { gate } from "../support/waiting";
import { createTaskSite, errorOf, numberedTasks, states } from "./task-site";

/** The tasks have a file of their own, and `other` is a third, so that one that runs long blocks nothing else. */
async function createRoomySite() {
  const other = await sqlite.create();
  return createTaskSite(sqlite, { sinkEngine: sqlite, connections: { other: other.settings } });
}
const ELSEWHERE = { connection: "other", sql: "select 1" };

onEveryEngine((engine) => {
  test("a failure skips its descendants and nothing else; the finalizer runs once in each attempt", async () => {
    const site = await createTaskSite(engine);
    site.define({
      root: {},
      bad: { after: "root" },
      good: { after: "root" },
      below: { after: "good" },
      join: { after: ["bad", "below"] },
      last: { after: "join" },
      tidy: { finalize: "root" },
    });
    await site.breakTasks("bad");
    const first = await site.runGraph("root");
    expect(first.status).toBe("failed");
    expect(states(first)).toMatchObject({
      bad: "failed",
      below: "succeeded",
      join: "skipped",
      last: "skipped",
      tidy: "succeeded",
    });

    await site.breakTasks("tidy");
    expect((await site.retryGraph("root")).status).toBe("failed");
    await site.breakTasks();
    expect((await site.retryGraph("root")).status).toBe("succeeded");
    expect(await site.entries()).toEqual(["root", "good", "below", "tidy", "bad", "join", "last", "tidy"]);
  });

  test("automatic retries are attempts of the run, and enough failed runs suspend the schedule", async () => {
    const site = await createTaskSite(engine);
    site.define({ a: { schedule: "0 4 * * *", retries: 1, suspendAfterFailures: 2 }, b: { after: "a" } });
    const status = async () => (await graphStatuses(site.shared()))[0];
    const onSchedule = () =>
      runGraphHere(site.shared(), { root: "a", scheduledAt: "2024-06-01T04:00:00.000Z", startedBy: "schedule" });
    await site.breakTasks("b");
    expect(await site.runGraph("a")).toMatchObject({ attempt: 2, status: "failed" });
    await site.retryGraph("a");
    const { suspended, nextOccurrence, lastRun } = await status();
    expect([suspended, nextOccurrence]).toEqual([undefined, "2024-06-02 04:00:00"]);
    expect(lastRun.attempts.map(({ startedBy }) => startedBy)).toEqual([
      "cli run",
      "automatic retry",
      "cli retry",
      "automatic retry",
    ]);

    await onSchedule();
    expect(await status()).toMatchObject({ suspended: "after 2 failed runs in a row", nextOccurrence: undefined });
    await expect(onSchedule()).rejects.toThrow('"a" is suspended after 2 failed runs in a row. Resume it');
    await setSuspended(site.shared(), "a", false);
    await onSchedule();
    expect([(await status()).suspended, await site.entries()]).toEqual([undefined, ["a", "a", "a"]]);
  });

  test("old runs are pruned with their receipts, but none that can be retried", async () => {
    const site = await createTaskSite(engine, { control: { retention: "1d" } });
    site.define({ a: {} });
    const ids = [];
    for (let runs = 0; runs < 3; runs++) ids.push((await site.runGraph("a")).runId);
    const idleFor = (days, id) => {
      const time = new Date(Date.now() - days * 86_400_000).toISOString().slice(0, 19);
      return site.db.run(
        `update ${site.db.table("tidemark_task_attempts")} set lease_until = '${time}' where run_id = '${id}'`,
      );
    };
    for (const [index, days] of [16, 13, 99].entries()) await idleFor(days, ids[index]);
    for (const dryRun of [true, false]) expect(await pruneNow(site.shared(), dryRun)).toMatchObject({ runs: 1 });
    for (const table of ["task_receipts", "task_steps", "task_attempts"]) {
      const rows = await site.db.query(`select run_id from ${site.db.table(`tidemark_${table}`)}`);
      expect(rows.map((row) => row.run_id).sort()).toEqual(ids.slice(1).sort());
    }
  });
});

test("a graph's run does the day's pruning", async () => {
  const site = await createTaskSite(sqlite);
  site.define({ a: {} });
  await site.runGraph("a");
  await site.db.run(
    "update tidemark_task_attempts set lease_until = '2000-01-01'; update tidemark_ledger set pruned_at = '2000-01-01'",
  );
  const { runId } = await site.runGraph("a");
  expect(await site.db.query("select run_id from tidemark_task_receipts")).toEqual([{ run_id: runId }]);
});

test("a success starts the count of failures again", async () => {
  const site = await createTaskSite(sqlite);
  site.define({ a: { schedule: "0 4 * * *", suspendAfterFailures: 2 } });
  for (const broken of [["a"], [], ["a"]]) await site.breakTasks(...broken).then(() => site.runGraph("a"));
  expect((await graphStatuses(site.shared()))[0].suspended).toBeUndefined();
});

test("a suspended task is skipped with those that follow only from it; a suspended root still runs by hand", async () => {
  const site = await createTaskSite(sqlite);
  site.define({
    a: {},
    off: { after: "a" },
    only: { after: "off" },
    on: { after: "a" },
    both: { after: ["only", "on"] },
  });
  for (const task of ["a", "OFF"]) await setSuspended(site.shared(), task, true);
  const report = await site.runGraph("a");
  expect([report.status, await site.entries()]).toEqual(["succeeded", ["a", "on", "both"]]);
  expect(report.tasks.filter(({ status }) => status === "skipped")).toMatchObject([
    { name: "off", reason: "It is suspended." },
    { name: "only", reason: "It follows only from suspended tasks." },
  ]);
  await setSuspended(site.shared(), "off", false);
  expect(states(await site.runGraph("a"))).toMatchObject({ off: "succeeded", only: "succeeded" });
});

test("a suspended task still keeps those below it behind those above it", async () => {
  const site = await createTaskSite(sqlite);
  site.define({
    a: {},
    extract: { after: "a" },
    clean: { after: "extract" },
    dimensions: { after: "a" },
    publish: { after: ["clean", "dimensions"] },
  });
  await setSuspended(site.shared(), "clean", true);
  await site.breakTasks("extract");
  expect(states(await site.runGraph("a"))).toMatchObject({ extract: "failed", publish: "skipped" });
  await site.breakTasks();
  await site.retryGraph("a");
  expect(await site.entries()).toEqual(["a", "dimensions", "extract", "publish"]);
});

test("a slow branch delays no fast one; runs do not overlap; a cancel still runs the finalizer", async () => {
  const site = await createRoomySite();
  site.define({
    a: { retries: 2 },
    slow: { after: "a", sql: site.endless },
    fast: { after: "a", ...ELSEWHERE },
    next: { after: "fast", ...ELSEWHERE },
    tidy: { finalize: "a" },
  });
  const running = site.runGraph("a");
  await site.untilTask("a", "next", "succeeded");
  const [{ runId, attempts }] = await site.graphRuns("a");
  expect(states(attempts[0])).toMatchObject({ slow: "running", tidy: "pending" });
  for (const start of [site.runGraph, site.retryGraph])
    await expect(start("a")).rejects.toMatchObject({ kind: "conflict", runId });

  await cancelGraph(site.shared(), "a");
  expect(await running).toMatchObject({ attempt: 1, status: "cancelled" });
  expect(await site.entries()).toEqual(["a", "tidy"]);
  await expect(cancelGraph(site.shared(), "a")).rejects.toThrow("is not running");
});

test("a cancel that lands just before a task locks the ledger's file still stops it", async () => {
  const site = await createTaskSite(sqlite);
  site.define({ a: { sql: site.endless }, tidy: { finalize: "a" } });
  const workspace = site.workspace();
  const starting = gate(await workspace.connections.scripts("dw"), "run");
  const running = site.runGraph("a", { workspace });
  await starting.reached;
  const cancelling = cancelGraph(site.shared(), "a");
  await site.untilTask("a", "a", "cancelled");
  starting.open();
  expect([await cancelling, states(await running)]).toMatchObject([[{ status: "cancelled" }], { tidy: "succeeded" }]);
});

test("with overlap two runs go side by side, and one can be cancelled alone", async () => {
  const site = await createRoomySite();
  site.define({ a: { overlap: true, transaction: false, sql: site.endless } });
  const ids = [];
  const runs = [1, 2].map((n) => site.runGraph("a", { onOpen: ({ runId }) => ids.splice(n - 1, 0, runId) }));
  await site.untilTask("a", "a");
  await cancelGraph(site.shared(), "a", { runId: ids[0] });
  expect((await site.graphRuns("a")).map(({ status }) => status)).toEqual(["running", "cancelled"]);
  await cancelGraph(site.shared(), "a");
  expect((await Promise.all(runs)).map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
});

test("a graph's timeout fails what is running, and leaves the finalizer its own time", async () => {
  const site = await createRoomySite();
  site.define({ a: { graphTimeout: "1s", sql: site.endless }, b: { after: "a" }, tidy: { finalize: "a" } });
  const report = await site.runGraph("a");
  expect(states(report)).toEqual({ a: "failed", b: "skipped", tidy: "succeeded" });
  expect(errorOf(report, "a")).toMatch("graph took longer than its timeout of 1s. Raise graphTimeout");
});

test("a task that has run cannot come back under a new name, even with --allow-changed", async () => {
  const site = await createTaskSite(sqlite);
  site.define({ a: {}, done: { after: "a" }, bad: { after: "a" } });
  await site.breakTasks("bad");
  await site.runGraph("a");
  site.define({ a: {}, renamed: { after: "a" }, bad: { after: "a" } });
  await expect(site.retryGraph("a", { allowChanged: true })).rejects.toThrow(
    'If "done" was renamed it would run twice',
  );
  site.define({ a: {}, done: { after: "a" }, mended: { after: "a" } });
  expect(await site.retryGraph("a", { allowChanged: true })).toMatchObject({
    status: "succeeded",
    changedTasks: ["mended", "bad"],
  });
});

test("a wide fan keeps to maxConcurrentTasks, and a failure makes room as a success does", async () => {
  const site = await createRoomySite();
  site.define({ ...numberedTasks(100, () => 0), t0: { maxConcurrentTasks: 3 } });
  await site.breakTasks("t1", "t2", "t3");
  const { tasks } = await site.runGraph("t0");
  const entries = await site.entries();
  expect([entries.length, new Set(entries).size]).toEqual([97, 97]);
  const runningAt = (time) =>
    tasks.filter(({ startedAt, finishedAt }) => startedAt <= time && time < finishedAt).length;
  expect(Math.max(...tasks.map(({ startedAt }) => runningAt(startedAt)))).toBe(3);
});

import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { cancelRun } from "../../src/operations/cancel";
import { describeRun, findRuns } from "../../src/operations/history";
import { cancelGraph } from "../../src/operations/task-cancel";
import { openRun } from "../../src/orchestration/open-run";
import { afterTest } from "../support/cleanup";
import { PROJECT_ROOT, startCli } from "../support/cli";
import { onEveryEngine, scratchFolder, sqlite } from "../support/engines";
import { createScenarioSite, statuses } from "../support/site";
import { gate, until } from "../support/waiting";
import { errorOf, states, withTasks } from "./task-site";

async function createCopySite(engine, load = {}) {
  const triggers = { Daily: { schedule: "0 23 * * *", timeZone: "Asia/Tokyo" } };
  const site = await withTasks(await createScenarioSite(engine, { triggers }));
  site.define({ load: { copy: "daily", ...load }, after: { after: "load" } });
  return site;
}

const copyRuns = (site) => findRuns(site.shared(), { limit: 5 });

onEveryEngine((engine) => {
  test("a retried copy keeps its slot, and the next day copies only what failed", async () => {
    const site = await createCopySite(engine);
    await site.db.rename("adf_metadata_02", "away");
    const first = await site.runGraph("load", { at: "2024-06-01T16:00:00Z" });
    expect(states(first)).toEqual({ load: "failed", after: "skipped" });
    expect(errorOf(first, "load")).toMatch(/^Run daily-20240602T000000-\w+ failed: \w+\.adf_metadata_02 \(/);

    await site.db.rename("away", "adf_metadata_02");
    const second = await site.retryGraph("load", { at: "2024-06-03T16:00:00Z" });
    expect(states(second)).toEqual({ load: "succeeded", after: "succeeded" });
    const copy = await describeRun(site.shared(), second.tasks[0].copyRunId);
    expect(copy).toMatchObject({
      targetTriggerTimestamp: "2024-06-02 00:00:00",
      attempts: [{ startedBy: "task load" }, {}],
    });
    expect(statuses(copy)).toEqual({ 1: "skipped", 2: "copied" });
  });
});

test.each([
  ["a cancel", {}, (site) => cancelGraph(site.shared(), "load"), { status: "cancelled" }],
  ["a timeout", { timeout: "1s" }, () => {}, { status: "failed", error: expect.stringContaining("timeout of 1s") }],
])("%s reaches the copy, which publishes nothing", async (_, load, stop, outcome) => {
  const site = await createCopySite(sqlite, load);
  const staging = gate(await site.shared().connections.sink("lake"), "stage");
  const running = site.runGraph("load");
  await staging.reached;
  const stopping = stop(site);
  await until(async () => (await copyRuns(site))[0].status === "cancelled");
  staging.open();
  await stopping;
  expect([(await running).tasks, await site.lake.list()]).toMatchObject([[outcome, { status: "skipped" }], []]);
});

test("a copy waits for someone else's attempt of its slot, and takes what that leaves", async () => {
  const site = await createCopySite(sqlite);
  const order = { triggerName: "Daily", slot: "2024-06-01 00:00:00", startedBy: "http run" };
  const { runId } = await openRun(site.shared(), order, { token: "another" });
  const running = site.runGraph("load");
  await until(
    async () =>
      (await site.db.query("select 1 from tidemark_task_steps where status = 'running' and holder is null")).length,
  );
  await cancelRun(site.shared(), runId);
  expect([(await running).status, await copyRuns(site)]).toMatchObject([
    "succeeded",
    [{ attempt: 2, status: "succeeded" }],
  ]);
});

test("a second run in one slot says that it copied nothing", async () => {
  const site = await createCopySite(sqlite);
  const reasons = [(await site.runGraph("load")).tasks[0].reason, (await site.runGraph("load")).tasks[0].reason];
  expect(reasons).toEqual([undefined, expect.stringMatching(/^Nothing was copied/)]);
});

test("a copy that selects nothing fails with the names in use", async () => {
  const site = await createCopySite(sqlite, { copy: "Nightly" });
  expect(errorOf(await site.runGraph("load"), "load")).toMatch("Names in use: Daily");
});

test("the example copies two tables, then builds a summary from them", async () => {
  const cwd = scratchFolder();
  fs.cpSync(path.join(PROJECT_ROOT, "examples/summary"), cwd, {
    recursive: true,
    filter: (file) => !/\.db/.test(path.basename(file)),
  });
  new Sqlite(path.join(cwd, "shop.db")).exec(fs.readFileSync(path.join(cwd, "shop.sql"), "utf8")).close();
  const { code, stdout } = await startCli(["task", "run", "load"], { cwd }).ended;
  expect([code, stdout]).toEqual([0, "load succeeded: 3 succeeded.\n"]);
  const warehouse = new Sqlite(path.join(cwd, "warehouse.db"));
  afterTest(() => warehouse.close());
  expect(warehouse.prepare("select country, orders, cents from sales_by_country order by 1").raw().all()).toEqual([
    ["GB", 3, 9574],
    ["JP", 1, 10800],
  ]);
  expect(warehouse.prepare("select attempt from run_log").pluck().all()).toEqual([1]);
});

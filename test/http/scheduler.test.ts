import fs from "node:fs";
import { findRuns } from "../../src/operations/history";
import { LocalRunner } from "../../src/operations/local-runner";
import { Scheduler } from "../../src/operations/scheduler";
import { findGraphRuns } from "../../src/operations/task-history";
import { afterTest } from "../support/cleanup";
import { sqlite } from "../support/engines";
import { createScenarioSite } from "../support/site";
import { until } from "../support/waiting";

/** What `serve` has, on a clock that the test sets. */
function startScheduler(site, at) {
  site.clock = at;
  const workspace = site.workspace(undefined, { now: () => new Date(site.clock) });
  const [ended, warnings] = [[], []];
  const note = (report) => ended.push(report.status);
  const runner = new LocalRunner(workspace, {
    onStart() {},
    onRun: note,
    onGraph: note,
    onFault: (_, error) => ended.push(error),
  });
  afterTest(() => runner.stop());
  const scheduler = new Scheduler(workspace, runner, (warning) => warnings.push(warning));
  const tick = (time) => {
    site.clock = time;
    return scheduler.tick();
  };
  return { workspace, ended, warnings, tick };
}

test("a tick that fails loses nothing, and starts nothing twice", async () => {
  const site = await createScenarioSite(sqlite, {
    triggers: { Daily: { schedule: "0 3 * * *" }, Unused: { schedule: "0 3 * * *" } },
  });
  fs.appendFileSync(site.configFile, 'tasks:\n  tidy: { connection: erp, sql: "select 1", schedule: "0 3 * * *" }\n');
  const { workspace, ended, warnings, tick } = startScheduler(site, "2024-06-01T02:58:30Z");
  await tick("2024-06-01T02:59:00Z");

  await site.db.rename("tidemark_runs", "away");
  await tick("2024-06-01T02:59:59Z");
  await expect(tick("2024-06-01T03:00:00Z")).rejects.toMatchObject({
    message: expect.stringContaining("tidemark_runs"),
  });
  await until(() => ended.length === 1);
  await site.db.rename("away", "tidemark_runs");
  expect(await tick("2024-06-01T03:07:10Z")).toEqual(new Date("2024-06-01T03:08:00Z"));
  await until(() => ended.length === 2);
  await tick("2024-06-01T03:08:00Z");
  expect([ended, warnings]).toEqual([
    ["succeeded", "succeeded"],
    [expect.stringContaining("Unused for 2024-06-01 00:00:00 was not started")],
  ]);
  expect(await findRuns(workspace, { limit: 9 })).toMatchObject([
    { targetTriggerTimestamp: "2024-06-01 00:00:00", attempt: 1 },
  ]);
  expect(await findGraphRuns(workspace, "tidy", 9)).toHaveLength(1);
});

test("a first start runs nothing old, an idle tick asks no database, and a restart catches up", async () => {
  const site = await createScenarioSite(sqlite);
  const first = startScheduler(site, "2024-06-01T09:00:00Z");
  await first.tick("2024-06-01T09:00:00Z");
  const query = jest.spyOn(await first.workspace.ledger(), "query");
  await first.tick("2024-06-01T09:01:00Z");
  expect(query).not.toHaveBeenCalled();

  const second = startScheduler(site, "2024-06-03T09:00:00Z");
  await second.tick("2024-06-03T09:00:00Z");
  await until(() => second.ended.length === 1);
  expect(
    (await findRuns(second.workspace, { limit: 9 })).map((run) => [run.targetTriggerTimestamp, run.status]),
  ).toEqual([
    ["2024-06-03 00:00:00", "succeeded"],
    ["2024-06-02 00:00:00", "missed"],
  ]);
});

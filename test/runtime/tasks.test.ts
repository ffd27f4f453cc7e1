import { sqlite } from "../support/engines";
import { onFunctionsHost, startApp } from "../support/functions-host";
import { createScenarioSite } from "../support/site";
import { errorOf, numberedTasks, states, withTasks } from "../tasks/task-site";

/** Posts to a graph's route, and waits for the orchestration. Returns the last attempt, with that as `instance`. */
async function attempt(app, route, body, meanwhile) {
  const reply = await app.post(`/api/tasks/${route}`, body);
  expect(reply).toMatchObject({ status: 202 });
  await meanwhile?.();
  const instance = await app.ended(reply.body.id);
  const run = (await app.get(reply.body.runUrl)).body;
  return { ...run.attempts.at(-1), runId: run.runId, instance };
}

async function createHostSite() {
  return withTasks(await createScenarioSite(sqlite, { sinkEngine: sqlite, triggers: { Daily: {} } }));
}

onFunctionsHost(() => {
  test("over HTTP a graph fails, is retried from the failure, is cancelled, and refuses what it must", async () => {
    const site = await createHostSite();
    await site.dw.run("create table table_c (v int) strict");
    const tasks = {
      task_a: {},
      task_b: { after: "task_a" },
      task_c: { after: "task_a", sql: "insert into table_c values (:slot || '_c')" },
      task_d: { after: "task_c" },
      first: {},
      slow: { after: "first", sql: site.endless },
      edited: { sql: "select json_extract('{}', 'rowcanary') as sqlcanary" },
      stale: { sql: "select * from gone" },
    };
    // Two runs from before this deployment: one of another definition, and one of long ago.
    site.define({ ...tasks, edited: { sql: "select * from gone" } });
    await site.runGraph("edited", { at: new Date().toISOString() });
    await site.runGraph("stale");
    site.define(tasks);
    const app = await startApp(site, { verbose: true });
    const refusal = async (root) => {
      const { status, body } = await app.post(`/api/tasks/${root}/retry-last`);
      return `${status} ${body.error}`;
    };

    const failed = await attempt(app, "task_a/runs");
    expect(states(failed)).toEqual({ task_a: "succeeded", task_b: "succeeded", task_c: "failed", task_d: "skipped" });
    expect(failed.instance).toMatchObject({
      runtimeStatus: "Failed",
      output: expect.stringContaining("task_c (cannot store TEXT"),
    });
    await site.dw.run("drop table table_c; create table table_c (v text)");
    const retried = await attempt(app, "task_a/retry-last");
    expect(retried).toMatchObject({ runId: failed.runId, attempt: 2, instance: { runtimeStatus: "Completed" } });
    expect([await site.entries(), (await site.dw.query("select v from table_c")).length]).toEqual([
      ["task_a", "task_b", "task_d"],
      1,
    ]);
    expect((await app.get("/api/tasks/task_a/runs")).body.runs).toMatchObject([
      { attempts: [{ status: "failed" }, { status: "succeeded" }] },
    ]);
    expect(await refusal("task_a")).toMatch(/^400 .*succeeded/);
    expect(await refusal("stale")).toMatch(/^400 .*more than 14 days ago/);
    expect(await refusal("edited")).toMatch(/^400 .*"edited" changed/);
    const changed = await attempt(app, "edited/retry-last", { AllowChanged: true });
    expect([changed.changedTasks, errorOf(changed, "edited")]).toEqual([
      ["edited"],
      expect.stringContaining("rowcanary"),
    ]);
    expect((await attempt(app, "edited/runs")).runId).not.toBe(changed.runId);

    const cancelled = await attempt(app, "first/runs", undefined, async () => {
      await site.untilTask("first", "slow");
      expect(await refusal("first")).toMatch(/^409 /);
      expect(await app.post("/api/tasks/first/cancel")).toMatchObject({
        status: 202,
        body: { runs: [{ status: "cancelled" }] },
      });
    });
    expect(states(cancelled)).toEqual({ first: "succeeded", slow: "cancelled" });
    await site.release();
    expect(states(await attempt(app, "first/retry-last"))).toEqual({ first: "kept", slow: "succeeded" });

    const history = JSON.stringify(
      await Promise.all((await app.instances()).map(({ instanceId }) => app.withHistory(instanceId))),
    );
    expect(history).toMatch(/RunTask/);
    expect(history + app.log).not.toMatch(/rowcanary|sqlcanary|insert into/);
  });

  test("the timer starts a graph that copies, forks, retries by itself and finalizes once an attempt", async () => {
    const site = await createHostSite();
    // More than one history's worth in a row, and five side by side, of which two fail in the first attempt.
    const chain = numberedTasks(28, (n) => n - 1);
    const fails = (name) => `${site.note(name)}; select json_extract('{}', iif(:attempt = 1, 'bad', '$'))`;
    const schedule = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
    site.define({
      ...chain,
      t0: { copy: "Daily", schedule, retries: 1 },
      ...Object.fromEntries(
        ["p", "q", "r", "s"].map((name) => [name, { after: "t0", ...(name < "r" && { sql: fails(name) }) }]),
      ),
      tidy: { finalize: "t0" },
      paused: { schedule },
    });
    const app = await startApp(site);
    expect((await app.post("/api/tasks/paused/suspend")).status).toBe(200);
    await app.fireTimer();
    const started = await app.until(async () => {
      const instances = await app.instances("TaskGraph");
      return instances.length === 2 && instances.map(({ instanceId }) => instanceId).sort();
    });
    const outputs = await Promise.all(started.map(async (id) => (await app.ended(id)).output));
    expect(outputs).toMatchObject([{ status: "not started" }, { status: "succeeded" }]);

    const [{ attempts }] = await site.graphRuns("t0");
    expect(attempts.map(({ startedBy }) => startedBy)).toEqual(["schedule", "automatic retry"]);
    expect(attempts.map(states)).toMatchObject([
      { t0: "succeeded", p: "failed", q: "failed", r: "succeeded", s: "succeeded", t27: "succeeded" },
      { t0: "kept", p: "succeeded", q: "succeeded", r: "kept", s: "kept" },
    ]);
    expect((await site.entries()).sort()).toEqual(
      [...Object.keys(chain).slice(1), "p", "q", "r", "s", "tidy", "tidy"].sort(),
    );
    expect(await site.lake.list()).toHaveLength(2);
  });
});

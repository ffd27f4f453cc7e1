import { onFunctionsHost, startApp } from "../support/functions-host";
import { statuses } from "../support/site";
import { createNumberedSite, filesOf, JUNE_1 } from "./sites";

/** An app with one lane, which has copied Id 3, is held in Id 2, and has not reached Id 1. */
async function startHeldRun() {
  const site = await createNumberedSite(3, { pipeline: { maxConcurrentCopies: 1 } });
  const app = await startApp(site);
  site.lake.hold(({ name }) => name === "2.csv");
  const started = await app.start(JUNE_1);
  await app.until(() => site.lake.held().length === 1);
  return { site, app, started };
}

onFunctionsHost(() => {
  test("after Terminate in the portal, a rerun takes over", async () => {
    const { site, app, started } = await startHeldRun();
    await app.post(started.terminatePostUri.replace("{text}", "test"));
    expect((await app.ended(started.id)).runtimeStatus).toBe("Terminated");

    const rerun = await app.start(JUNE_1);
    site.lake.release();
    const run = await app.finish(rerun);
    expect(run.attempts).toMatchObject([{ status: "interrupted" }, { status: "succeeded" }]);
    expect(statuses(run)).toEqual({ 1: "copied", 2: "copied", 3: "skipped" });
    await app.until(async () => (await app.instances("Lane")).every((lane) => lane.runtimeStatus === "Completed"));
    expect(site.lake.published.toSorted()).toEqual(filesOf([1, 2, 3]));
  });

  test("after Terminate in the portal, no further copy begins", async () => {
    const { site, app, started } = await startHeldRun();
    await app.post(started.terminatePostUri.replace("{text}", "test"));
    await app.ended(started.id);
    site.lake.release();
    await app.until(async () => (await app.instances("Lane")).every((lane) => lane.runtimeStatus === "Completed"));
    const { body: run } = await app.get(started.runUrl);
    expect([run.status, statuses(run)]).toEqual(["interrupted", { 1: "interrupted", 2: "copied", 3: "copied" }]);
  });

  test("cancel stops a running copy, and of two reruns at once one is refused with the run's id", async () => {
    const { site, app, started } = await startHeldRun();
    const { runId, runUrl } = started;
    expect(await app.post(`${runUrl}/cancel`)).toMatchObject({ status: 202, body: { runId, status: "cancelled" } });

    // The lake still holds Id 2, so the run can end only by abandoning that request.
    const cancelled = await app.finish(started);
    expect(statuses(cancelled)).toEqual({ 1: "cancelled", 2: "cancelled", 3: "copied" });
    expect(cancelled.instance).toMatchObject({ runtimeStatus: "Failed", output: expect.stringContaining("cancelled") });
    expect(await site.lake.list()).toEqual(["3.csv"]);
    expect(await app.post(`${runUrl}/cancel`)).toMatchObject({ status: 409, body: { runId } });

    const replies = await Promise.all([
      app.post("/api/runs", { TriggerName: "Daily", ...JUNE_1 }),
      app.post(`${runUrl}/retry`),
    ]);
    const [accepted, refused] = replies.toSorted((a, b) => a.status - b.status);
    expect(accepted).toMatchObject({ status: 202, body: { runId, attempt: 2 } });
    expect(refused).toMatchObject({ status: 409, body: { runId, error: expect.stringContaining("already running") } });
    site.lake.release();
    expect(await app.finish(accepted.body)).toMatchObject({ attempt: 2, status: "succeeded" });
    expect(site.lake.published.toSorted()).toEqual(filesOf([1, 2, 3]));
  });
});

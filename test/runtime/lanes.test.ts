import { onFunctionsHost, startApp } from "../support/functions-host";
import { idsWith, statuses } from "../support/site";
import { createNumberedSite, filesOf, JUNE_1, upTo } from "./sites";

/** How often the histories of the hub's lanes show that BottomLevel ended. */
async function copiesInHistory(app) {
  const lanes = await Promise.all((await app.instances("Lane")).map(({ instanceId }) => app.withHistory(instanceId)));
  return lanes.flatMap((lane) => lane.historyEvents).filter((event) => event.FunctionName === "BottomLevel").length;
}

onFunctionsHost(() => {
  test("of 50 objects in groups of 7, each is attempted once, then exactly the failed ones", async () => {
    const thirds = upTo(50).filter((id) => id % 3 === 0);
    const others = upTo(50).filter((id) => id % 3 !== 0);
    const site = await createNumberedSite(50, { missing: thirds, pipeline: { groupSize: 7, maxConcurrentCopies: 3 } });
    const app = await startApp(site);

    const first = await app.run(JUNE_1);
    expect([idsWith("copied", first), idsWith("failed", first)]).toEqual([others, thirds]);
    expect(site.lake.published.toSorted()).toEqual(filesOf(others));
    expect(first.instance.runtimeStatus).toBe("Failed");
    const named = (text, pattern) => [...text.matchAll(pattern)].map(([, id]) => Number(id)).sort((a, b) => a - b);
    expect(named(first.instance.output, /dbo\.t(\d+) \(/g)).toEqual(thirds);

    for (const id of thirds) await site.createTable(`t${id}`);
    const second = await app.run(JUNE_1);
    expect([idsWith("skipped", second), idsWith("copied", second)]).toEqual([others, thirds]);
    expect(site.lake.published.toSorted()).toEqual(filesOf(upTo(50)));
    expect(named(app.log, /dbo\.t(\d+) failed:/g)).toEqual(thirds);
  });

  test("a lane goes on past continueAsNew, on a short history", async () => {
    const site = await createNumberedSite(38, { pipeline: { groupSize: 1, maxConcurrentCopies: 1 } });
    const app = await startApp(site);
    const run = await app.run(JUNE_1);
    expect(run).toMatchObject({ status: "succeeded", instance: { runtimeStatus: "Completed" } });
    expect(site.lake.published.toSorted()).toEqual(filesOf(upTo(38)));
    expect(await app.instances("Lane")).toHaveLength(1);
    const sinceRestart = await copiesInHistory(app);
    expect(sinceRestart).toBeGreaterThan(0);
    expect(sinceRestart).toBeLessThan(38);
  });

  test("one object fails at once and four are slow: the status counts them live, and a retry takes one", async () => {
    const site = await createNumberedSite(5, { missing: [3], pipeline: { maxConcurrentCopies: 5 } });
    const app = await startApp(site);
    site.lake.hold(({ step }) => step === "stage");
    const started = await app.start(JUNE_1);

    expect(await app.showing(started, { failed: 1, running: 4 })).toMatchObject({
      runtimeStatus: "Running",
      customStatus: { runId: started.runId, triggerName: "Daily", attempt: 1, status: "running", total: 5, copied: 0 },
    });
    expect((await app.get(started.runUrl)).body.status).toBe("running");
    site.lake.release();
    site.lake.hold(({ name }) => name === "1.csv");
    expect((await app.showing(started, { failed: 1, running: 1, copied: 3 })).runtimeStatus).toBe("Running");
    site.lake.release();

    const failed = await app.finish(started);
    expect(statuses(failed)).toEqual({ 1: "copied", 2: "copied", 3: "failed", 4: "copied", 5: "copied" });
    expect(failed.instance).toMatchObject({
      runtimeStatus: "Failed",
      output: expect.stringMatching(/4 copied, 0 skipped, 1 failed: dbo\.t3 \(.*no such table/),
      customStatus: { status: "failed", copied: 4, failed: 1, running: 0 },
    });

    await site.createTable("t3");
    const retry = await app.post(`${started.runUrl}/retry`);
    expect(retry).toMatchObject({ status: 202, body: { runId: started.runId, runUrl: started.runUrl, attempt: 2 } });
    const mended = await app.finish(retry.body);
    expect(idsWith("copied", mended)).toEqual([3]);
    expect(mended.attempts).toMatchObject([{ status: "failed" }, { status: "succeeded", startedBy: "http retry" }]);
    expect(site.lake.published.toSorted()).toEqual(filesOf(upTo(5)));
  });
});

import { onFunctionsHost, startApp } from "../support/functions-host";
import { createNumberedSite, filesOf, JUNE_1 } from "./sites";

onFunctionsHost(() => {
  test("an activity that cannot reach the ledger is retried, and the attempt goes on", async () => {
    const site = await createNumberedSite(3, { pipeline: { maxConcurrentCopies: 2 } });
    const app = await startApp(site);
    site.lake.hold(({ step }) => step === "stage");
    const started = await app.start(JUNE_1);
    await app.showing(started, { running: 2 });

    await site.db.rename("tidemark_copies", "away");
    await app.until(() => /no such table: .*tidemark_copies/.test(app.log));
    await site.db.rename("away", "tidemark_copies");
    site.lake.release();

    const run = await app.finish(started);
    expect(run).toMatchObject({ attempt: 1, status: "succeeded", instance: { runtimeStatus: "Completed" } });
    expect(site.lake.published.toSorted()).toEqual(filesOf([1, 2, 3]));
  });
});

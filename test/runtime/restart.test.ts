import { onFunctionsHost, startApp } from "../support/functions-host";
import { delta, idsWith } from "../support/site";
import { until } from "../support/waiting";
import { createNumberedSite, JUNE_1, upTo } from "./sites";

onFunctionsHost(() => {
  test("killed in mid-run and started again, the app ends that attempt with each object published once", async () => {
    // The leases outlast the queue's minute, so a second delivery finds its object held, and new lanes must take over.
    const site = await createNumberedSite(6, { control: { lease: "75s" }, pipeline: { maxConcurrentCopies: 3 } });
    // A delta's file has a sequence number, so a second copy would show as a second file.
    for (const id of upTo(6))
      await site.edit(id, { DataLoadingBehaviorSettings: delta("update_timestamp", "2024-01-01") });
    const doomed = await startApp(site);
    // Id 6 is recorded. Id 5 is published but not recorded, 4 sealed, 3 half staged. Id 2 and 1 are not begun.
    const heldAt = { 5: "published", 4: "publish", 3: "stage" };
    site.lake.hold(({ name, step }) => heldAt[name[0]] === step);
    const started = await doomed.start(JUNE_1);
    await doomed.until(() => site.lake.held().length === 3);
    await doomed.kill();
    await until(() => site.lake.held().length === 0);
    site.lake.release();
    const owners = (names) => names.map((name) => Number(name[0])).sort();
    expect(owners(site.lake.published)).toEqual([5, 6]);

    const app = await startApp(site, { hub: doomed.hub });
    const run = await app.finish(started, 200_000);
    expect(run).toMatchObject({ attempt: 1, status: "succeeded", instance: { runtimeStatus: "Completed" } });
    expect(idsWith("copied", run)).toEqual(upTo(6));
    expect(owners(site.lake.published)).toEqual(upTo(6));
    expect(owners(await site.lake.list())).toEqual(upTo(6));
    for (const id of upTo(6)) {
      expect([await site.names(`${id}`), await site.watermark(id)]).toEqual([["A", "B", "C"], "2024-06-03T00:00:00"]);
    }
  });
});

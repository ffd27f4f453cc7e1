import { dynamicRange, siteWithKeys, sorted, upTo } from "../parts/parts-site";
import { sqlite } from "../support/engines";
import { onFunctionsHost, startApp } from "../support/functions-host";
import { heldLake } from "./held-lake";
import { JUNE_1 } from "./sites";

onFunctionsHost(() => {
  test("the parts of one table spread over two hosts, up to the source's limit, and make one file", async () => {
    const site = await siteWithKeys(sqlite, 60, { lake: heldLake });
    const erp = { ...site.db.settings, maxConcurrentCopies: 3 };
    site.configure({ triggers: { Daily: {} }, connections: { erp }, pipeline: { parts: 6, maxConcurrentCopies: 4 } });
    await site.addObject("big", dynamicRange("k"));
    const durableTask = { maxConcurrentActivityFunctions: "2" };
    const one = await startApp(site, { durableTask });
    const two = await startApp(site, { durableTask, hub: one.hub });

    site.lake.hold(({ step }) => step === "stage");
    const started = await one.start(JUNE_1);
    // One host runs only two activities, so three parts in flight need both.
    await one.until(() => site.lake.held().length === 3);
    expect(await site.db.query("select part from tidemark_parts where status = 'pending'")).toHaveLength(3);
    site.lake.release();

    expect(await two.finish(started)).toMatchObject({ attempt: 1, status: "succeeded" });
    expect(site.lake.published).toEqual(["big.parquet"]);
    expect(sorted(await site.rows())).toEqual(upTo(60));
    for (const app of [one, two]) await app.until(() => /Staged part \d of 6 of dbo\.big\./.test(app.log));
  });
});

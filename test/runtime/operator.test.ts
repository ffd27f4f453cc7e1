import { createLateSite } from "../backfill/backfilling";
import { playEveryRoute } from "../http/every-route";
import { sqlite } from "../support/engines";
import { onFunctionsHost, startApp } from "../support/functions-host";

onFunctionsHost(() => {
  test("check, backfill, verify and a reset work, and no history holds a name or a value of a row", async () => {
    const site = await createLateSite(sqlite, { triggers: { Daily: {} } });
    const app = await startApp(site);
    await playEveryRoute(app, site);
    const instances = await app.instances();
    expect(instances.map(({ name }) => name)).toEqual(expect.arrayContaining(["Inspection", "Repair"]));
    const histories = JSON.stringify(await Promise.all(instances.map(({ instanceId }) => app.withHistory(instanceId))));
    expect(histories).toContain("Inspect");
    expect(histories).not.toMatch(/sEcReT|orders|2024-0/);
  });
});

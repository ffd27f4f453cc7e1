import { startAzurite } from "../support/azurite";
import { afterTest } from "../support/cleanup";
import { sqlite } from "../support/engines";
import { onFunctionsHost, startApp } from "../support/functions-host";
import { createScenarioSite, statuses } from "../support/site";

onFunctionsHost(() => {
  test("the timer's own tick starts what is due, and nothing else", async () => {
    // The timer's lock and status live in storage, where another test's host could hold them.
    const azurite = await startAzurite();
    afterTest(azurite.stop);
    const site = await createScenarioSite(sqlite, {
      triggers: {
        Daily: { schedule: "* * * * *", slot: "1m" },
        Manual: { schedule: "* * * * *", slot: "1m", enabled: false },
        Sandbox: { schedule: `0 ${(new Date().getUTCHours() + 12) % 24} * * *` },
      },
    });
    const before = Date.now();
    const app = await startApp(site, { storage: azurite.connectionString });

    const run = await app.finish(await app.scheduled());
    expect(run).toMatchObject({ triggerName: "Daily", status: "succeeded", attempts: [{ startedBy: "schedule" }] });
    expect(statuses(run)).toEqual({ 1: "copied", 2: "copied" });
    const slot = Date.parse(`${run.targetTriggerTimestamp.replace(" ", "T")}Z`);
    expect(slot).toBeGreaterThan(before);
    expect(slot).toBeLessThanOrEqual(Date.now());
    const others = (await app.instances("TopLevel")).filter(({ instanceId }) => !instanceId.startsWith("daily-"));
    expect(others).toEqual([]);
  });
});

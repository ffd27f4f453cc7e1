import { describeRun, findRuns } from "../../src/operations/history";
import { triggerStatuses } from "../../src/operations/status";
import { onEveryEngine } from "../support/engines";
import { createScenarioSite, statuses } from "../support/site";
import { gate } from "../support/waiting";

const [JUNE_1, JUNE_2, JUNE_3] = ["01", "02", "03"].map((day) => `2024-06-${day} 00:00:00`);

onEveryEngine((engine) => {
  test("1 by hand skips a failed object, and the edit is in the run's audit trail", async () => {
    const site = await createScenarioSite(engine);
    await site.db.rename("adf_metadata_02", "away");
    const { runId } = await site.run();
    await site.edit(2, { IsLastTriggerSuccessful: 1 });
    expect(await site.run()).toMatchObject({
      status: "succeeded",
      objects: [{ status: "skipped" }, { status: "skipped" }],
    });
    expect((await describeRun(site.shared(), runId)).handEdits).toMatchObject([{ id: 2, success: true }]);
  });

  test("an edit belongs to the run that the columns showed, and outlives the next slot", async () => {
    const site = await createScenarioSite(engine);
    await site.run({ timestamp: JUNE_1 });
    await site.edit(1, { IsLastTriggerSuccessful: 0 });
    await site.run({ timestamp: JUNE_2 });
    const retried = await site.retry();
    expect([retried.targetTriggerTimestamp, statuses(retried)]).toEqual([JUNE_1, { 1: "copied", 2: "skipped" }]);
    expect(await site.twoColumns()).toEqual([
      [JUNE_2, 1],
      [JUNE_2, 1],
    ]);
  });

  test("an edit that names another slot belongs to that slot's first run, past or to come", async () => {
    const site = await createScenarioSite(engine);
    await site.run({ timestamp: JUNE_1 });
    await site.run({ timestamp: JUNE_2 });
    await site.edit(1, { LastTriggeredTimestamp: JUNE_1, IsLastTriggerSuccessful: 0 });
    await site.edit(2, { LastTriggeredTimestamp: JUNE_3, IsLastTriggerSuccessful: 1 });

    expect(statuses(await site.run({ timestamp: JUNE_2 }))).toEqual({ 1: "skipped", 2: "skipped" });
    expect(await site.twoColumns()).toEqual([
      [JUNE_2, 1],
      [JUNE_3, 1],
    ]);
    expect(statuses(await site.run({ timestamp: JUNE_1 }))).toEqual({ 1: "copied", 2: "skipped" });
    expect(statuses(await site.run({ timestamp: JUNE_3 }))).toEqual({ 1: "copied", 2: "skipped" });
    expect(statuses(await site.run({ timestamp: JUNE_3, trigger: "Manual" }))).toEqual({ 1: "copied", 2: "copied" });
  });

  test("what ADF has loaded for a slot is not loaded again when Tidemark takes over", async () => {
    const site = await createScenarioSite(engine, { twoColumns: true });
    await site.edit(1, { LastTriggeredTimestamp: JUNE_1, IsLastTriggerSuccessful: 1 });
    await site.edit(2, { LastTriggeredTimestamp: JUNE_1, IsLastTriggerSuccessful: 0 });
    expect(statuses(await site.run())).toEqual({ 1: "skipped", 2: "copied" });
  });

  test("a timestamp put back to its default, or to NULL, copies the object again", async () => {
    const site = await createScenarioSite(engine, { twoColumns: true });
    await site.run();
    await site.edit(1, { LastTriggeredTimestamp: "1900-01-01" });
    await site.edit(2, { LastTriggeredTimestamp: null, IsLastTriggerSuccessful: null });
    expect(statuses(await site.run())).toEqual({ 1: "copied", 2: "copied" });
    expect(await site.twoColumns()).toEqual([
      [JUNE_1, 1],
      [JUNE_1, 1],
    ]);
  });

  test("a time within a slot, as a procedure writes it, stands for that slot", async () => {
    const site = await createScenarioSite(engine, { twoColumns: true });
    await site.edit(1, { LastTriggeredTimestamp: "2024-06-01 03:00:07", IsLastTriggerSuccessful: 1 });
    await site.edit(2, { LastTriggeredTimestamp: "2024-06-01 03:00:09", IsLastTriggerSuccessful: 0 });
    expect(statuses(await site.run())).toEqual({ 1: "skipped", 2: "copied" });
    expect(await site.twoColumns()).toEqual([
      [JUNE_1, 1],
      [JUNE_1, 1],
    ]);
    await site.edit(1, { LastTriggeredTimestamp: "2024-06-01 09:30:00", IsLastTriggerSuccessful: 0 });
    expect(statuses(await site.run())).toEqual({ 1: "copied", 2: "skipped" });
  });

  test("a run for a slot far ahead hides neither the columns nor the status of the present one", async () => {
    const site = await createScenarioSite(engine);
    await site.run({ timestamp: "2099-01-01" });
    await site.run();
    expect(await site.twoColumns()).toEqual([
      [JUNE_1, 1],
      [JUNE_1, 1],
    ]);
    expect(await triggerStatuses(site.shared())).toMatchObject([{ lastRun: { targetTriggerTimestamp: JUNE_1 } }]);
  });

  test("an edit made during a copy is not overwritten by its success", async () => {
    const site = await createScenarioSite(engine);
    const staging = gate(await site.shared().connections.sink("lake"), "stage");
    const running = site.run();
    await staging.reached;
    await site.edit(1, { LastTriggeredTimestamp: JUNE_2, IsLastTriggerSuccessful: 1 });
    staging.open();
    await running;
    expect(statuses(await site.run({ timestamp: JUNE_2 }))).toEqual({ 1: "skipped", 2: "copied" });
  });

  test("--only leaves the other rows untouched and the run incomplete, for a retry to finish", async () => {
    const site = await createScenarioSite(engine);
    expect(await site.run({ only: ["2"] })).toMatchObject({ status: "succeeded", objects: [{ id: 2 }] });
    expect(await site.twoColumns()).toEqual([
      ["1900-01-01 00:00:00", 0],
      [JUNE_1, 1],
    ]);
    expect(await findRuns(site.shared(), { limit: 5 })).toMatchObject([{ status: "incomplete" }]);
    expect(statuses(await site.retry())).toEqual({ 1: "copied", 2: "skipped" });
    await expect(site.retry()).rejects.toThrow("has no run that did not succeed");
  });

  test("a forced copy that fails is pending until it succeeds", async () => {
    const site = await createScenarioSite(engine);
    await site.run();
    await site.db.rename("adf_metadata_02", "away");
    await site.run({ force: true });
    expect(await site.twoColumns()).toEqual([
      [JUNE_1, 1],
      [JUNE_1, 0],
    ]);
    await site.db.rename("away", "adf_metadata_02");
    expect(statuses(await site.retry())).toEqual({ 1: "skipped", 2: "copied" });
  });
});

import { onEveryEngine } from "../support/engines";
import { blobLake, folderLake } from "../support/lakes";
import { createScenarioSite, statuses } from "../support/site";

const JUNE_1 = "2024-06-01 00:00:00";
const JUNE_2 = "2024-06-02 00:00:00";

onEveryEngine((engine) => {
  test.each([
    ["a control table as ADF makes it, into a folder", { lake: folderLake }],
    ["a control table that has the two columns, into Blob Storage", { lake: blobLake, twoColumns: true }],
  ])("reruns only what failed: %s", async (_, options) => {
    const site = await createScenarioSite(engine, options);

    const first = await site.run({ at: "2024-06-01T03:00:00Z" });
    expect(first).toMatchObject({
      triggerName: "Daily",
      targetTriggerTimestamp: JUNE_1,
      attempt: 1,
      status: "succeeded",
    });
    expect(statuses(first)).toEqual({ 1: "copied", 2: "copied" });
    expect(await site.twoColumns()).toEqual([
      [JUNE_1, 1],
      [JUNE_1, 1],
    ]);
    expect(await site.names("adf_metadata_01")).toEqual(["A", "B", "C"]);
    expect(await site.names("adf_metadata_02")).toEqual(["A", "B", "C"]);

    const workspace = site.workspace("2024-06-01T03:05:00Z");
    const openSource = jest.spyOn(workspace.connections, "source");
    expect(statuses(await site.run({ workspace }))).toEqual({ 1: "skipped", 2: "skipped" });
    expect(openSource).not.toHaveBeenCalled();

    await site.edit(1, { IsLastTriggerSuccessful: 0 });
    expect(statuses(await site.run({ workspace }))).toEqual({ 1: "copied", 2: "skipped" });
    expect(openSource).toHaveBeenCalled();
    expect(await site.twoColumns()).toEqual([
      [JUNE_1, 1],
      [JUNE_1, 1],
    ]);

    await site.db.rename("adf_metadata_02", "away");
    await site.insert("adf_metadata_01", ["D", "2024-06-04"]);
    const failed = await site.run({ at: "2024-06-02T03:00:00Z" });
    expect(failed).toMatchObject({ status: "failed", targetTriggerTimestamp: JUNE_2, attempt: 1 });
    expect(failed.objects).toMatchObject([
      { id: 1, status: "copied", rows: 4 },
      {
        id: 2,
        name: `${site.db.schema}.adf_metadata_02`,
        status: "failed",
        error: expect.stringContaining("adf_metadata_02"),
      },
    ]);
    expect(await site.twoColumns()).toEqual([
      [JUNE_2, 1],
      [JUNE_2, 0],
    ]);
    expect(await site.names("adf_metadata_01")).toEqual(["A", "B", "C", "D"]);

    await site.db.rename("away", "adf_metadata_02");
    const mended = await site.run({ at: "2024-06-02T09:00:00Z" });
    expect(mended).toMatchObject({ runId: failed.runId, triggerName: "Daily", attempt: 2, status: "succeeded" });
    expect(statuses(mended)).toEqual({ 1: "skipped", 2: "copied" });
    expect(await site.twoColumns()).toEqual([
      [JUNE_2, 1],
      [JUNE_2, 1],
    ]);

    expect(statuses(await site.run({ at: "2024-06-03T03:00:00Z" }))).toEqual({ 1: "copied", 2: "copied" });
    expect(await site.lake.list()).toEqual(["adf_metadata_01.parquet", "adf_metadata_02.parquet"]);
  });

  test("with no schedule and slots of 8 hours, the present time picks the slot", async () => {
    const site = await createScenarioSite(engine, { triggers: { Daily: { slot: "8h" } } });
    const seen = [];
    for (const time of ["01:00", "07:59", "08:00", "23:00"]) {
      const report = await site.run({ at: `2024-06-01T${time}:00Z` });
      seen.push([report.targetTriggerTimestamp.slice(11, 16), ...Object.values(statuses(report))]);
    }
    expect(seen).toEqual([
      ["00:00", "copied", "copied"],
      ["00:00", "skipped", "skipped"],
      ["08:00", "copied", "copied"],
      ["16:00", "copied", "copied"],
    ]);
  });
});

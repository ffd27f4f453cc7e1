import { onEveryEngine } from "../support/engines";
import { LAKES } from "../support/lakes";
import { createSite, delta } from "../support/site";

const WIZARD_START = "2006-06-01T00:00:00.000Z";
const JUNE_3 = "2024-06-03T00:00:00";

onEveryEngine((engine) => {
  /** A first run, then D arrives late, dated as the watermark. */
  async function siteWithLateRow(options, rowOptions) {
    const site = await createSite(engine, options);
    await site.createTable("adf_metadata_01");
    await site.addObject("adf_metadata_01", {
      DataLoadingBehaviorSettings: delta("update_timestamp", WIZARD_START, rowOptions),
    });
    expect((await site.run({ timestamp: "2024-06-01" })).objects).toMatchObject([{ status: "copied", rows: 3 }]);
    expect(await site.watermark(1)).toBe(JUNE_3);
    await site.insert("adf_metadata_01", ["D", "2024-06-03"]);
    return site;
  }

  const rowsCopied = async (site, options) => (await site.run(options)).objects[0].rows;

  test.each(LAKES)("a late row is missed without lookback and found with it, in $name", async (lake) => {
    const site = await siteWithLateRow({ lake });

    expect((await site.run({ timestamp: "2024-06-02" })).objects).toMatchObject([{ status: "copied", rows: 0 }]);
    expect(await site.watermark(1)).toBe(JUNE_3);
    expect(await site.lake.list()).toEqual(["adf_metadata_01-000001-20240603T000000.parquet"]);

    const [object] = (await site.run({ timestamp: "2024-06-03", increment: -1 })).objects;
    expect(object).toMatchObject({ rows: 2, window: { low: "2024-06-02T00:00:00", high: JUNE_3 } });
    expect(await site.names("adf_metadata_01-000002")).toEqual(["C", "D"]);
    expect(await site.watermark(1)).toBe(JUNE_3);
  });

  test("in the same slot, --force with -1 gives the same two rows", async () => {
    const site = await siteWithLateRow();
    await site.run({ timestamp: "2024-06-02" });
    expect(await rowsCopied(site, { timestamp: "2024-06-02", increment: -1, force: true })).toBe(2);
    expect(await site.names("adf_metadata_01-000002")).toEqual(["C", "D"]);
  });

  test.each(LAKES)("with deduplicate on from the first run, -1 gives only the late row, in $name", async (lake) => {
    const site = await siteWithLateRow({ lake }, { deduplicate: true });
    expect(await rowsCopied(site, { timestamp: "2024-06-03", increment: -1 })).toBe(1);
    expect([await site.names("adf_metadata_01-000002"), await site.watermark(1)]).toEqual([["D"], JUNE_3]);
  });

  test("the run's increment wins over the row's, and the row's over the trigger's", async () => {
    const triggers = { Daily: { waterMarkIncrement: -1 } };
    const ofTrigger = await siteWithLateRow({ triggers });
    expect(await rowsCopied(ofTrigger, { timestamp: "2024-06-02" })).toBe(2);

    const ofRow = await siteWithLateRow({ triggers }, { waterMarkIncrement: -2 });
    expect(await rowsCopied(ofRow, { timestamp: "2024-06-02" })).toBe(3);
    expect(await rowsCopied(ofRow, { timestamp: "2024-06-03", increment: 0 })).toBe(0);
    expect(await rowsCopied(ofRow, { timestamp: "2024-06-04", increment: "-49h" })).toBe(4);
  });

  test("a retry looks back as far as the attempt that failed", async () => {
    const site = await siteWithLateRow();
    await site.db.rename("adf_metadata_01", "away");
    await site.run({ timestamp: "2024-06-02", increment: -1 });
    await site.db.rename("away", "adf_metadata_01");
    expect((await site.retry()).objects).toMatchObject([{ status: "copied", rows: 2 }]);
  });

  test("a run's lookback stays with each object until it succeeds, and reaches no other", async () => {
    const site = await siteWithLateRow();
    await site.addObject("adf_metadata_01", {
      SinkObjectSettings: site.file("other.csv"),
      DataLoadingBehaviorSettings: delta("update_timestamp", JUNE_3),
    });
    const timestamp = "2024-06-02";
    await site.db.rename("adf_metadata_01", "away");
    await site.run({ timestamp, only: [1], increment: -1 });
    await site.run({ timestamp, only: [2] });
    await site.db.rename("away", "adf_metadata_01");
    expect((await site.run({ timestamp })).objects).toMatchObject([{ rows: 2 }, { rows: 0 }]);
    expect((await site.run({ timestamp, force: true })).objects).toMatchObject([{ rows: 0 }, { rows: 0 }]);
  });

  test("a positive increment is refused for a run, and fails its object in a row", async () => {
    const site = await siteWithLateRow();
    await expect(site.run({ increment: 1 })).rejects.toThrow(
      "is positive, which would skip rows. To look back, use -1",
    );
    await site.edit(1, { DataLoadingBehaviorSettings: delta("update_timestamp", JUNE_3, { waterMarkIncrement: 1 }) });
    const [{ error }] = (await site.run({ timestamp: "2024-06-02" })).objects;
    expect(error).toContain("DataLoadingBehaviorSettings.tidemark.waterMarkIncrement is positive");
  });

  test("an integer watermark compares as an integer, and takes no increment", async () => {
    const site = await createSite(engine, { triggers: { Daily: { waterMarkIncrement: -1 } } });
    await site.createTable("t");
    await site.insert("t", ...[..."DEFGHI"].map((name) => [name, "2024-06-04"]));
    await site.addObject("t", { DataLoadingBehaviorSettings: delta("ID", 0) });
    expect(await rowsCopied(site, { timestamp: "2024-06-01" })).toBe(9);
    await site.insert("t", ["J", "2024-06-04"]);
    expect(await rowsCopied(site, { timestamp: "2024-06-02", increment: -5 })).toBe(1);
    expect(await site.watermark(1)).toBe("10");
  });
});

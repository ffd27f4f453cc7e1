import { gunzipSync } from "node:zlib";
import { fillDates } from "../../src/model/dated-names";
import { sqlite } from "../support/engines";
import { LAKES } from "../support/lakes";
import { createSite, delta } from "../support/site";

const onDay = (day) => ({ at: `2024-06-${day}T20:00:00Z` });

async function siteWith(options, cells) {
  const site = await createSite(sqlite, options);
  await site.createTable("t");
  await site.addObject("t", typeof cells === "function" ? cells(site) : cells);
  return site;
}

describe.each(LAKES)("in $name", (lake) => {
  test("a dated full load keeps earlier days, and a rerun or a repair goes to its own slot's folder", async () => {
    const triggers = { Daily: { schedule: "0 3 * * *", timeZone: "Asia/Tokyo" } };
    const site = await siteWith({ lake, triggers, pipeline: { folderPath: "{folderPath}/{yyyy-MM-dd}" } }, (site) => ({
      SinkObjectSettings: site.file("t_{dd}", "raw"),
    }));
    await site.run(onDay("03"));
    await site.run(onDay("04"));
    await site.run({ timestamp: "2024-06-01" });
    const files = ["raw/2024-06-01/t_01", "raw/2024-06-04/t_04", "raw/2024-06-05/t_05"];
    expect(await site.lake.list()).toEqual(files);

    await site.lake.remove(files[0]);
    expect(await site.cli("verify", "--repair")).toMatchObject({ code: 0 });
    expect(await site.lake.list()).toEqual(files);
  });

  test("ADF's delta names are numbered only where one would repeat, and verify and deduplicate read them", async () => {
    const pipeline = { fileNames: "adf", folderPath: "{yyyy}", deduplicate: true };
    const site = await siteWith(
      { lake, pipeline },
      {
        DataLoadingBehaviorSettings: delta("update_timestamp", "2006-06-01T00:00:00.000Z", { waterMarkIncrement: -2 }),
      },
    );
    await site.run(onDay(10));
    for (const [day, name] of [
      [11, "late"],
      [12, "later"],
    ]) {
      await site.insert("t", [name, "2024-06-02 12:00:00"]);
      expect((await site.run(onDay(day))).objects).toMatchObject([{ rows: 1 }]);
    }
    // ADF's own file, from a run after which it failed to store the watermark.
    await site.lake.put("2024/t.parquet-2024-06-03T00:00:00-2024-06-04T00:00:00", "ADF's");
    await site.insert("t", ["D", "2024-06-04"]);
    await site.run(onDay(13));
    expect(await site.lake.list()).toEqual([
      "2024/t.parquet-2006-06-01T00:00:00.000Z-2024-06-03T00:00:00",
      "2024/t.parquet-2024-06-03T00:00:00-2024-06-03T00:00:00",
      "2024/t.parquet-2024-06-03T00:00:00-2024-06-03T00:00:00-000003",
      "2024/t.parquet-2024-06-03T00:00:00-2024-06-04T00:00:00",
      "2024/t.parquet-2024-06-03T00:00:00-2024-06-04T00:00:00-000004",
    ]);
    expect(await site.cli("verify", "--strict")).toMatchObject({ code: 0 });
  });
});

test("a name that was used is not used again once its file has been collected", async () => {
  const loading = { DataLoadingBehaviorSettings: delta("ID", "0") };
  const site = await siteWith({ pipeline: { fileNames: "adf" } }, loading);
  await site.run(onDay(10));
  await site.lake.remove("t.parquet-0-3");
  await site.edit(1, loading);
  await site.run(onDay(11));
  expect(await site.lake.list()).toEqual(["t.parquet-0-3-000002"]);
});

test("neither a watermark's text nor a table's name can lead a file out of its folder", async () => {
  const site = await siteWith({ pipeline: { fileNames: "adf", fileName: "{fileName}" } }, (site) => ({
    SinkObjectSettings: site.file(null),
    DataLoadingBehaviorSettings: delta("NAME", "/../../a"),
  }));
  await site.insert("t", ["z/../.."]);
  await site.addObject("t", { SinkObjectSettings: site.file("a.csv", "../.TIDEMARK") });
  await site.addObject("t", { SinkObjectSettings: { container: ".Tidemark", fileName: "a.csv" } });
  expect((await site.run()).objects.map(({ status }) => status)).toEqual(["copied", "failed", "failed"]);
  expect(await site.lake.list()).toEqual(["dbo.t-_.._.._a-z_..___"]);
});

test("the dialect and compression come from the pipeline, ADF's keys, the row's own, or the file's name", async () => {
  const site = await createSite(sqlite, { pipeline: { format: "csv", csv: "adf", compression: "gzip" } });
  await site.db.run(`create table t (id integer primary key, name text); insert into t values (1, 'a"b')`);
  const add = (fileName, keys, tidemark) =>
    site.addObject("t", {
      SinkObjectSettings: { ...site.file(fileName), ...keys },
      DataLoadingBehaviorSettings: { dataLoadingBehavior: "FullLoad", tidemark },
    });
  await add("a.csv");
  await add("b.csv", { compressionCodec: "None", escapeChar: '"', columnDelimiter: ",", firstRowAsHeader: true });
  await add("c.txt.gz", {}, { compression: "none", csv: "rfc4180" });
  await add("d.csv", {}, { fileNames: "adf" });
  await add("e.parquet");
  await add("f.csv", { columnDelimiter: "\t" });
  await add("{YYYY-MM-DD}.csv");
  expect((await site.run()).objects.slice(5).map(({ error }) => error)).toEqual([
    expect.stringContaining('SinkObjectSettings.columnDelimiter can only be ","'),
    expect.stringContaining("fileName has {YYYY-MM-DD}, which is not a date"),
  ]);
  const [adf, rfc] = ['id,name\r\n1,"a\\"b"\r\n', 'id,name\r\n1,"a""b"\r\n'];
  const unzipped = async (name) => String(gunzipSync(await site.lake.download(name)));
  expect(await Promise.all(["a.csv.gz", "c.txt.gz", "d.csv"].map(unzipped))).toEqual([adf, rfc, adf]);
  expect(String(await site.lake.download("b.csv"))).toBe(rfc);
  expect(await site.rows("e.parquet")).toMatchObject([{ name: 'a"b' }]);
  expect(await site.cli("verify", "--only", "1", "2", "3", "4", "5")).toMatchObject({ code: 0 });
});

test("a new format still replaces the file of the same day", async () => {
  const site = await siteWith({}, (site) => ({ SinkObjectSettings: site.file(null, "{yyyyMMdd}") }));
  await site.run(onDay(10));
  await site.run(onDay(11));
  site.configure({ pipeline: { format: "csv" } });
  await site.run({ ...onDay(11), force: true });
  expect(await site.lake.list()).toEqual(["20240610/dbo.t.parquet", "20240611/dbo.t.csv"]);
});

test.each([
  ["{year}/{month}/{day}/{hour}{minute}", "2024/06/05/0815"],
  ["y={yy}/{M-d}T{HH}", "y=24/6-5T08"],
  ["{orders}/{1}/{}", "{orders}/{1}/{}"],
])("%s is filled as %s", (pattern, name) => {
  expect(fillDates(pattern, "2024-06-05 08:15:00")).toBe(name);
});

test("a rerun of an old slot leaves none of that day's earlier parts, and joined parts are one gzip file", async () => {
  const inParts = { CopySourceSettings: { partitionOption: "DynamicRange", partitionColumnName: "ID" } };
  const site = await siteWith({ pipeline: { parts: 3 } }, (site) => ({
    ...inParts,
    SinkObjectSettings: site.file(null, "{dd}"),
  }));
  await site.addObject("t", { ...inParts, SinkObjectSettings: site.file("all.csv.gz") });
  await site.run(onDay(10));
  await site.run(onDay(11));
  expect(String(gunzipSync(await site.lake.download("all.csv.gz"))).split("\r\n")).toHaveLength(5);
  await site.edit(1, { CopySourceSettings: null });
  await site.run({ timestamp: "2024-06-10", force: true });
  expect(await site.lake.list()).toEqual([
    "10/dbo.t.parquet",
    ...[1, 2, 3].map((part) => `11/dbo.t-part-000${part}.parquet`),
    "all.csv.gz",
  ]);
});

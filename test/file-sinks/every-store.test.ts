import { PublicationInDoubt } from "../../src/connectors/sink";
import { readFile } from "../support/duckdb";
import { LAKES } from "../support/lakes";
import { openSink } from "./open-sink";

const FILE = { fileName: "t.csv" };
const DELTA = { sequence: 7, delta: { high: "2024-06-03T18:30:00" } };
const DELTA_NAME = "t-000007-20240603T183000.csv";

describe.each(LAKES)("in $name", (kind) => {
  async function open() {
    const lake = await kind.create();
    return { lake, ...(await openSink(lake)) };
  }

  test.each([
    [{}, "dbo.t.csv"],
    [{ format: "parquet" }, "dbo.t.parquet"],
    [{ defaultName: "../a:b" }, ".._a_b.csv"],
    [{ fileName: "t.CSV", format: "parquet" }, "t.CSV"],
    [{ fileName: "t.parquet", format: "csv" }, "t.parquet"],
    [{ folderPath: "/a//b\\c/", fileName: "./d/t.csv" }, "a/b/c/d/t.csv"],
    [{ folderPath: "売上 2024", fileName: "Küche 🍵.csv" }, "売上 2024/Küche 🍵.csv"],
    [{ folderPath: "a#b", fileName: "100% a+b&c%20.csv" }, "a#b/100% a+b&c%20.csv"],
    [{ folderPath: "%2e%2e/%2E%2E", fileName: "a%2Fb.csv" }, "%2e%2e/%2E%2E/a%2Fb.csv"],
    ...(process.platform === "win32" ? [] : [[{ fileName: "why?a=b.csv" }, "why?a=b.csv"]]),
  ])("%j is written as %s, in a container made for it", async (target, name) => {
    const { lake, write } = await open();
    await write(target);
    expect(await lake.list()).toEqual([name]);
    expect(await readFile(name, await lake.download(name))).toEqual([{ v: "x" }]);
  });

  test.each([
    { folderPath: "a/../../b" },
    { fileName: "..\\t.csv" },
    { container: ".." },
    { folderPath: ".. /b" },
    { folderPath: ".tidemark" },
    { fileName: "t\0.csv" },
  ])("%j is refused before anything is written", async (target) => {
    const { lake, write } = await open();
    await expect(write(target)).rejects.toThrow(`SinkObjectSettings.${Object.keys(target)} must stay inside the sink`);
    expect(await lake.list()).toEqual([]);
  });

  test("staging is invisible, and the old file stays whole until the publication", async () => {
    const { lake, sink, seal, lines } = await open();
    await lake.put("t.csv", "old");
    const [replacing] = [await seal(FILE), await seal({ fileName: "new.csv" })];
    expect(await lake.list()).toEqual(["t.csv"]);
    expect(await lines("t.csv")).toEqual(["old"]);
    await sink.publish(replacing);
    expect(await lines("t.csv")).toEqual(["v", "x"]);
  });

  test("an empty full load replaces the old file, and an empty delta writes none", async () => {
    const { lake, seal, write, lines } = await open();
    await write(FILE);
    await write(FILE, []);
    expect(await lines("t.csv")).toEqual(["v"]);
    expect(await seal(FILE, [], DELTA)).toBeNull();
    expect(await lake.list()).toEqual(["t.csv"]);
  });

  test("a delta is named by its number and watermark, and never overwrites", async () => {
    const { write, lines } = await open();
    await write(FILE, ["first"], DELTA);
    await expect(write(FILE, ["second"], DELTA)).rejects.toThrow("a delta never overwrites");
    expect(await lines(DELTA_NAME)).toEqual(["v", "first"]);
  });

  test("a delta of only NULL watermarks is named by its number alone", async () => {
    const { lake, write } = await open();
    await write(FILE, ["x"], { sequence: 1, delta: { high: null } });
    expect(await lake.list()).toEqual(["t-000001.csv"]);
  });

  test.each([
    ["removes its earlier file", false, ["out/dbo.t.parquet"]],
    ["leaves a file written there since the seal", true, ["out/dbo.t.csv", "out/dbo.t.parquet"]],
  ])("a full load into a folder that changes its format %s", async (_, isOverwritten, names) => {
    const { lake, sink, seal, write, lastLocation } = await open();
    await write({ folderPath: "out" });
    const earlier = lastLocation();
    const publication = await seal({ folderPath: "out", format: "parquet" }, ["x"], { earlier });
    expect(await lake.list()).toEqual(["out/dbo.t.csv"]);
    if (isOverwritten) await lake.put("out/dbo.t.csv", "theirs");
    await sink.publish(publication);
    await sink.publish(publication);
    expect(await lake.list()).toEqual(names);
  });

  test.each([
    ["delta", DELTA, DELTA_NAME],
    ["full load", {}, "t.csv"],
  ])("a %s does not overwrite a file that came after its seal", async (_, request, name) => {
    const { lake, sink, seal, lines } = await open();
    const publication = await seal(FILE, ["x"], request);
    await lake.put(name, "theirs");
    await expect(sink.publish(publication)).rejects.toThrow(PublicationInDoubt);
    expect(await lines(name)).toEqual(["theirs"]);
  });

  test("publishing can be repeated, even at the same time", async () => {
    const { sink, seal, write, lines } = await open();
    await write(FILE, ["old"]);
    const publication = await seal(FILE, ["new"]);
    await Promise.all([sink.publish(publication), sink.publish(publication)]);
    await sink.publish(publication);
    expect(await lines("t.csv")).toEqual(["v", "new"]);
  });

  test.each([
    ["had been published", true],
    ["had not been published", false],
  ])("a stale holder whose copy %s cannot harm a newer file", async (_, published) => {
    const { sink, seal, write, lines } = await open();
    await write(FILE, ["first"]);
    const stale = await seal(FILE, ["stale"]);
    if (published) await sink.publish(stale);
    await write(FILE, ["the newest"]);
    await expect(sink.publish(stale)).rejects.toThrow(PublicationInDoubt);
    expect(await lines("t.csv")).toEqual(["v", "the newest"]);
  });

  test("a stale holder that stages and discards does not disturb a newer seal", async () => {
    const { sink, seal, lines } = await open();
    const newer = await seal(FILE, ["newer"], { staging: { owner: "ledger-1", fence: 10 } });
    await seal(FILE, ["stale"], { staging: { owner: "ledger-1", fence: 9 } });
    await sink.discard({ owner: "ledger-1", fence: 9 });
    await sink.publish(newer);
    expect(await lines("t.csv")).toEqual(["v", "newer"]);
  });

  test("a source that fails midway keeps its own message, and the old file stays", async () => {
    const { lake, write, lines } = await open();
    await lake.put("t.csv", "old");
    function* failing() {
      yield "x";
      throw new Error("The source broke.");
    }
    await expect(write(FILE, failing())).rejects.toThrow(/^The source broke.$/);
    expect(await lines("t.csv")).toEqual(["old"]);
  });
});

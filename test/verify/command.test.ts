import fs from "node:fs";
import { onEveryEngine, sqlite } from "../support/engines";
import { createScenarioSite, createSite } from "../support/site";
import { byDay, copyAgain, differences, threeWindows, verdict, verify } from "./verifying";

jest.setTimeout(180_000);

test("the command names each window, exits 1, ends with the repair, and writes nothing", async () => {
  const site = await threeWindows(sqlite);
  await site.createTable("u");
  await site.addObject("u");
  await copyAgain(site);
  expect(await site.cli("verify")).toMatchObject({ code: 0, stdout: expect.stringContaining("2 objects: 2 match.") });

  const [, file] = await site.lake.list();
  await site.lake.remove(file);
  await site.insert("t", ["private", "2024-06-02"]);
  await site.addObject("never");
  const written = () => ["", "-wal"].map((suffix) => fs.readFileSync(site.db.settings.path + suffix));
  const before = written();
  const { code, stdout } = await site.cli("verify", "--trigger", "Daily");
  expect(stdout.replaceAll(site.lake.root, "").replaceAll("\\", "/").split("\n")).toEqual([
    "differs       1  dbo.t      6 rows in 3 windows; 2 missing",
    "    after 2024-05-31T00:00:00 up to 2024-06-03T00:00:00  source 4, published 3  1 missing: late rows, or removed from the sink",
    "    after 2024-06-03T00:00:00 up to 2024-06-04T00:00:00  source 1, published 0  1 missing: an output is lost",
    `    /lake/${file} is gone. It held the window after 2024-06-03T00:00:00 up to 2024-06-04T00:00:00.`,
    "matches       2  dbo.u      3 rows in 1 window",
    "not compared  3  dbo.never  nothing has been copied from this source to this sink",
    "",
    "Verified 3 objects: 1 differs, 1 matches, 1 not compared.",
    "To copy what is missing: tidemark verify --repair --only 1 --trigger Daily",
    "",
  ]);
  expect(code).toBe(1);
  expect(written()).toEqual(before);

  const { json } = await site.cli("verify", "--only", "1", "--from", "2024-06-03", "--json");
  expect(json.objects.map(differences)).toEqual([["2024-06-03..2024-06-04: 1 missing"]]);
  expect(await site.cli("verify", "--only", "9")).toMatchObject({ code: 2, stderr: expect.stringContaining("Id 9") });
});

test("before the first run nothing is compared, and no ledger is made", async () => {
  const site = await createScenarioSite(sqlite);
  await site.edit(2, { CopyEnabled: 0 });
  expect(await verify(site)).toMatchObject({ status: "succeeded", objects: [{ id: 1, status: "not compared" }] });
  expect(await site.db.query("select name from sqlite_schema where name like 'tidemark%'")).toEqual([]);
});

test("one object's failure stops no other", async () => {
  const site = await createScenarioSite(sqlite, {}, byDay());
  await copyAgain(site);
  await site.db.rename("adf_metadata_01", "away");
  expect(await verify(site)).toMatchObject({
    status: "failed",
    objects: [{ status: "failed", error: expect.stringContaining("adf_metadata_01") }, { status: "matches" }],
  });
  expect((await verdict(site, { only: [2], from: "soon" })).error).toMatch(/^--from "soon" /);
  expect((await verdict(site, { only: [2], from: "2025-01-01" })).reason).toMatch(/^nothing was copied above/);
});

test("a delta with a preCopyScript is not compared", async () => {
  const settings = { tableOption: "autoCreate", preCopyScript: "delete from copy" };
  const site = await threeWindows(sqlite, (site) => site.intoTable("copy", settings));
  expect(await verdict(site)).toMatchObject({
    status: "not compared",
    reason: expect.stringContaining("preCopyScript"),
  });
});

onEveryEngine((engine) => {
  test("an object is not compared while a copy is under way or sealed, or if one starts meanwhile", async () => {
    const site = await createSite(engine);
    await site.createTable("t");
    await site.addObject("t", byDay());
    await copyAgain(site);
    await site.insert("t", ["D", "2024-06-04"]);
    const sink = await site.shared().connections.sink("lake");

    let during = {};
    jest.spyOn(sink, "publish").mockImplementationOnce(async () => {
      during = await verdict(site);
      throw new Error("Not now.");
    });
    await site.run({ force: true });
    expect(during.reason).toBe("a copy is under way");
    expect((await verdict(site)).reason).toMatch(/^a sealed copy waits/);
    await site.retry();

    const readBack = sink.readBack.bind(sink);
    jest.spyOn(sink, "readBack").mockImplementationOnce((request) => copyAgain(site).then(() => readBack(request)));
    expect((await verdict(site)).reason).toBe("a copy started meanwhile");
    expect(await verdict(site)).toMatchObject({ status: "matches", rows: 4 });
  });
});

test("an interruption stops the comparison, and starts no other", async () => {
  const site = await createScenarioSite(sqlite, { pipeline: { maxConcurrentCopies: 1 } });
  await copyAgain(site);
  const sink = await site.shared().connections.sink("lake");
  const interrupted = new AbortController();
  const readBack = sink.readBack.bind(sink);
  const spy = jest
    .spyOn(sink, "readBack")
    .mockImplementation((request) => readBack(request).finally(() => interrupted.abort()));
  expect(await verify(site, { observer: { signal: interrupted.signal } })).toMatchObject({
    status: "cancelled",
    objects: [{ reason: "cancelled" }, { reason: "cancelled" }],
  });
  expect(spy).toHaveBeenCalledTimes(1);
});

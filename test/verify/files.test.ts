import fs from "node:fs";
import path from "node:path";
import { sqlite } from "../support/engines";
import { folderLake, LAKES } from "../support/lakes";
import { copyAgain, differences, threeWindows, toRepair, verdict } from "./verifying";

const inFormat = (format, lake = folderLake) =>
  threeWindows(sqlite, (site) => ({ SinkObjectSettings: site.file(`t.${format}`) }), { lake });

const WINDOW_OF_D = { low: "2024-06-03T00:00:00", high: "2024-06-04T00:00:00" };

describe.each(LAKES)("in $name", (lake) => {
  test.each(["parquet", "csv"])(
    "a %s file that is gone or damaged holds nothing, until its rows are back",
    async (format) => {
      const site = await inFormat(format, lake);
      const [, name] = await site.lake.list();
      const bytes = await site.lake.download(name);
      const harms = [
        [() => site.lake.put(name, bytes.subarray(0, 12)), /^is damaged/],
        [() => site.lake.put(name, Buffer.concat([bytes, Buffer.from('1,"private')])), /^is damaged/],
        [() => site.lake.put(name, ""), /^is damaged/],
        [() => site.lake.remove(name), /^is gone$/],
      ];
      for (const [harm, problem] of harms) {
        await harm();
        const found = await verdict(site);
        expect(differences(found)).toEqual(["2024-06-03..2024-06-04: 1 missing"]);
        expect(found).toMatchObject({
          status: "differs",
          differences: [{ cause: "an output is lost" }],
          lostOutputs: [
            { name: expect.stringContaining(name), problem: expect.stringMatching(problem), window: WINDOW_OF_D },
          ],
        });
        expect(JSON.stringify(found)).not.toContain("private");
      }
      expect(await toRepair(site)).toEqual({ low: "2024-06-03", includesNull: false, kept: ["D"] });
      expect(await verdict(site, { from: "2024-06-04" })).toMatchObject({ status: "matches", lostOutputs: [] });

      await copyAgain(site, { increment: "-2" });
      expect(await verdict(site)).toMatchObject({ status: "complete", lostOutputs: [{ problem: "is gone" }] });
    },
  );
});

test("a file that cannot be opened is an error, and not missing", async () => {
  const site = await inFormat("csv");
  const file = path.join(site.lake.root, site.lake.container, (await site.lake.list())[1]);
  fs.rmSync(file);
  fs.symlinkSync(file, file);
  expect(await verdict(site)).toMatchObject({
    status: "failed",
    error: expect.stringContaining(`Cannot read ${file}`),
  });
  await expect(toRepair(site)).rejects.toThrow("Cannot read");
});

test("a storage account that refuses the key is an error, and not missing", async () => {
  const site = await inFormat("csv", LAKES[1]);
  const connectionString = site.lake.settings.connectionString.replace(/AccountKey=[^;]*/, "AccountKey=d3Jvbmc=");
  site.configure({ connections: { lake: { type: "blob", connectionString } } });
  expect(await verdict(site)).toMatchObject({ status: "failed", error: expect.stringContaining("403") });
});

test("a CSV file is compared by its values, however it was saved", async () => {
  const site = await inFormat("csv");
  const [name] = await site.lake.list();
  const text = String(await site.lake.download(name));
  await site.lake.put(name, `\uFEFF${text.replaceAll("\r\n", "\n").replace(",A,", ',"A",').trimEnd()}`);
  expect((await verdict(site)).status).toBe("matches");
  await site.lake.put(name, text.replace("\r\n2,", "\r\ntwo,"));
  expect(differences(await verdict(site))).toEqual(["2024-05-31..2024-06-03: 1 missing, 1 outdated"]);
  await site.lake.put(name, "other\r\n1\r\n");
  expect(await verdict(site)).toMatchObject({ lostOutputs: [{ problem: "has none of the source's columns" }] });
});

test("files of two formats and two forms of time are compared at the coarsest", async () => {
  const site = await threeWindows(sqlite, (site) => ({ SinkObjectSettings: site.file(null, "t") }));
  for (const [day, pipeline] of [
    ["06", {}],
    ["07", { format: "csv" }],
    ["08", { times: "text" }],
  ]) {
    site.configure({ pipeline });
    await site.insert("t", [day, `2024-06-${day} 00:00:00.1234567`]);
    await copyAgain(site);
  }
  expect(await verdict(site, { strict: true })).toMatchObject({ status: "matches", rows: 8, windows: 6 });
});

test.each(["parquet", "csv"])("over schema drift, %s is compared in the columns that all have", async (format) => {
  const site = await inFormat(format);
  await site.db.run("alter table t add extra int default 7");
  await site.insert("t", ["F", "2024-06-06"]);
  await copyAgain(site);
  await site.db.run("alter table t drop NAME");
  expect(await verdict(site, { strict: true })).toMatchObject({
    status: "matches",
    leftOutColumns: [
      { name: "extra", reason: "not every output has it" },
      { name: "NAME", reason: "the source no longer gives it" },
    ],
  });
  await site.db.run("update t set extra = 8");
  expect(differences(await verdict(site, { from: "2024-06-05" }))).toEqual([
    "2024-06-05..2024-06-06: 1 missing, 1 outdated",
  ]);
});

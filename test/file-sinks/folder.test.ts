import fs from "node:fs";
import path from "node:path";
import { afterTest } from "../support/cleanup";
import { sqlite } from "../support/engines";
import { folderLake } from "../support/lakes";
import { createScenarioSite } from "../support/site";
import { openSink } from "./open-sink";

test.each([
  ["a file in a folder's place", ["a.csv", "taken"], /^Cannot write under .*A file stands where a folder is needed/],
  ["a folder in the file's place", ["folder.csv"], /folder.csv is a folder. Move it/],
  ["a name that is too long", [`${"x".repeat(300)}.csv`], /Shorten the name/],
])("%s fails that object alone, and leaves no staging", async (_, file, message) => {
  const site = await createScenarioSite(sqlite);
  await site.lake.put("taken", "");
  await site.lake.put("folder.csv/inner", "");
  await site.edit(1, { SinkObjectSettings: site.file(...file) });
  const { objects } = await site.run();
  expect(objects).toMatchObject([{ error: expect.stringMatching(message) }, { status: "copied" }]);
  expect(fs.readdirSync(path.join(site.lake.root, ".tidemark"))).toEqual([]);
});

test("another file of the same size and time does not pass for the published one", async () => {
  const lake = await folderLake.create();
  const { sink, seal } = await openSink(lake);
  const stat = fs.promises.stat;
  const coarseClock = jest
    .spyOn(fs.promises, "stat")
    .mockImplementation(async (...args) => Object.assign(await stat(...args), { mtimeNs: 0n }));
  afterTest(() => coarseClock.mockRestore());
  const publication = await seal({ fileName: "t.csv" }, ["x"]);
  await lake.put("t.csv", "v\r\ny\r\n");
  await expect(sink.publish(publication)).rejects.toThrow("written by something else");
});

test("staging has no name that a reader's wildcard finds, and is discarded by owner and fence", async () => {
  const lake = await folderLake.create();
  const { sink, seal } = await openSink(lake);
  for (const [owner, fence] of [
    ["l-1", 2],
    ["l-1", 10],
    ["l-11", 1],
  ])
    await seal({}, ["x"], { staging: { owner, fence } });
  await sink.discard({ owner: "l-1", fence: 9 });
  expect(fs.readdirSync(path.join(lake.root, ".tidemark")).sort()).toEqual(["l-1-10.staged", "l-11-1.staged"]);
});

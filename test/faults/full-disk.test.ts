import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterTest } from "../support/cleanup";
import { PROJECT_ROOT } from "../support/cli";
import { scratchFolder, sqlite } from "../support/engines";
import { folderLake } from "../support/lakes";
import { createSite } from "../support/site";
import { DELTA, expectOnce, fatten } from "./sites";

const RUN = ["run", "--trigger", "Daily", "--timestamp", "2024-06-02", "--json"];

const mount = (folder, options) => spawnSync("mount", ["-t", "tmpfs", "-o", options, "tmpfs", folder]).status === 0;

function canMount() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "tidemark-"));
  const mounted = mount(folder, "size=64k") && spawnSync("umount", [folder]).status === 0;
  fs.rmdirSync(folder);
  return mounted;
}

// Each disk gives a folder, and runs the CLI while no more than about so many kB can be written there.
const tmpfs = {
  name: "a full disk",
  lacking: process.platform === "linux" && canMount() ? undefined : "needs the right to mount a tmpfs",
  cause: /ENOSPC.*Free some space|disk is full.*Free some space/,
  create() {
    const folder = scratchFolder();
    expect(mount(folder, "size=16m")).toBe(true);
    afterTest(() => spawnSync("umount", ["--lazy", folder]));
    return folder;
  },
  async runWithin(site, folder, kilobytes) {
    const { bavail, bsize } = fs.statfsSync(folder);
    const ballast = path.join(folder, "ballast");
    fs.writeFileSync(ballast, Buffer.alloc(bavail * bsize - kilobytes * 1_024));
    return site.cli(...RUN).finally(() => fs.rmSync(ballast));
  },
};

const sizeLimit = {
  name: "a limit on file size",
  lacking: process.platform === "win32" ? "needs ulimit" : undefined,
  cause: /EFBIG.*Raise the limit|disk I\/O error.*Free some space/,
  create: scratchFolder,
  async runWithin(site, _, kilobytes) {
    const command = [process.execPath, path.join(PROJECT_ROOT, "dist/cli/main.js"), ...RUN];
    const limited = ["-c", `ulimit -f ${kilobytes * 2}; exec "$@"`, "sh", ...command];
    const { status, stdout } = spawnSync("sh", limited, { cwd: site.folder, encoding: "utf8" });
    return { code: status, json: JSON.parse(stdout) };
  },
};

/** An engine or a lake that keeps its files under this folder. */
function under(folder, kind) {
  return {
    create() {
      const tmpdir = jest.spyOn(os, "tmpdir").mockReturnValue(folder);
      return kind.create().finally(() => tmpdir.mockRestore());
    },
  };
}

/** A site that has copied once, and now has 3 MB more to copy. */
async function grownSite(site, cells) {
  await site.createTable("orders");
  await fatten(site, 10);
  await site.db.run("update orders set update_timestamp = '2023-01-01' where ID > 3");
  await site.addObject("orders", { ...DELTA, SinkObjectSettings: site.file("orders.csv"), ...cells });
  await site.run();
  await site.db.run("update orders set update_timestamp = '2024-06-04' where ID > 3");
  await site.db.run("pragma wal_checkpoint(truncate)");
  return site;
}

for (const disk of [tmpfs, sizeLimit]) {
  (disk.lacking ? describe.skip : describe)(`${disk.name}${disk.lacking ? ` (${disk.lacking})` : ""}`, () => {
    const failed = { code: 1, json: { objects: [{ status: "failed", error: expect.stringMatching(disk.cause) }] } };

    test("under a folder sink fails the object, leaves nothing, and a rerun mends it", async () => {
      const folder = disk.create();
      const site = await grownSite(await createSite(sqlite, { lake: under(folder, folderLake) }));
      const before = [await site.lake.list(), await site.watermark(1)];
      expect(await disk.runWithin(site, folder, 1_000)).toMatchObject(failed);
      expect([await site.lake.list(), await site.watermark(1)]).toEqual(before);
      expect(fs.readdirSync(path.join(site.lake.root, ".tidemark"))).toEqual([]);
      await site.retry();
      await expectOnce(site);
    });

    test("under a SQLite sink fails the object, adds no row, and a rerun mends it", async () => {
      const folder = disk.create();
      const site = await createSite(sqlite, { sinkEngine: under(folder, sqlite) });
      await grownSite(site, site.intoTable("copy"));
      const watermark = await site.watermark(1);
      // Too little for the staging, then enough for that but not for publishing it.
      for (const kilobytes of disk === tmpfs ? [1_000, 4_500] : [1_000]) {
        expect(await disk.runWithin(site, folder, kilobytes)).toMatchObject(failed);
        expect([await site.dw.query("select ID from copy"), await site.watermark(1)]).toEqual([
          [{ ID: 1 }, { ID: 2 }, { ID: 3 }],
          watermark,
        ]);
      }
      await site.retry();
      await expectOnce(site, "copy");
    });

    test("under a SQLite ledger stops the run with the cause, wherever it strikes, and a rerun mends it", async () => {
      const folder = disk.create();
      const site = await createSite(under(folder, sqlite));
      await site.createTable("orders");
      await site.addObject("orders", DELTA);
      await site.run();
      await site.insert("orders", ["D", "2024-06-04"]);
      const watermark = await site.watermark(1);
      let failures = 0;
      for (let kilobytes = 44; ; kilobytes += 28, failures++) {
        await site.db.run("pragma wal_checkpoint(truncate)");
        const { code, json } = await disk.runWithin(site, folder, kilobytes);
        if (code === 0) break;
        expect(JSON.stringify(json)).toMatch(disk.cause);
        if ((await site.watermark(1)) !== watermark) await expectOnce(site);
      }
      expect(failures).toBeGreaterThan(1);
      expect(await site.watermark(1)).not.toBe(watermark);
      await expectOnce(site);
    });
  });
}

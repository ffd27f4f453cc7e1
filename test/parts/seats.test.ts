import { setTimeout } from "node:timers/promises";
import { onEveryEngine } from "../support/engines";
import { gate, until } from "../support/waiting";
import { dynamicRange, failingOnce, siteWithKeys, watchParts } from "./parts-site";

/** A site whose source `erp` has so many seats. `free` is the same database without a limit. */
async function siteWithSeats(engine, maxConcurrentCopies) {
  const site = await siteWithKeys(engine, 8);
  const { settings } = site.db;
  site.configure({
    connections: { erp: { ...settings, maxConcurrentCopies }, free: settings },
    pipeline: { parts: 4, groupSize: 1 },
    triggers: { Daily: {}, Manual: {} },
  });
  site.addCopy = (cells) =>
    site.addObject("big", { SinkObjectSettings: site.file(`${site.lastId + 1}.csv`), ...cells });
  return site;
}

onEveryEngine((engine) => {
  test("copies and parts of two runs in two processes share a source's seats, and use them all", async () => {
    const site = await siteWithSeats(engine, 2);
    for (const TriggerName of [["Daily"], ["Manual"]]) {
      for (const cells of [{}, {}, {}, dynamicRange("k")]) await site.addCopy({ TriggerName, ...cells });
    }
    const reading = { now: 0, most: 0 };
    const workspaces = [site.workspace(), site.workspace()];
    for (const workspace of workspaces) {
      const source = await workspace.connections.source("erp");
      const read = source.read.bind(source);
      source.read = async (...args) => {
        reading.most = Math.max(reading.most, ++reading.now);
        await until(() => reading.most >= 2);
        await setTimeout(30);
        return read(...args).finally(() => reading.now--);
      };
    }
    const reports = await Promise.all(
      ["Daily", "Manual"].map((trigger, index) =>
        site.run({ trigger, timestamp: "2024-06-01", workspace: workspaces[index] }),
      ),
    );
    expect(reports.flatMap(({ objects }) => objects.map(({ rows }) => rows))).toEqual(Array(8).fill(8));
    expect(reading.most).toBe(2);
  });

  test("a copy whose parts cannot be joined takes a seat before it is read afresh", async () => {
    const site = await siteWithSeats(engine, 1);
    await site.addCopy(dynamicRange("k"));
    await watchParts(site.shared(), failingOnce(2));
    await site.run();
    await site.db.run(`alter table ${site.db.table("big")} add added int`);

    const ledger = await site.shared().ledger();
    const source = await site.shared().connections.source("erp");
    const slices = source.slices.bind(source);
    const seats = [];
    source.slices = async (...args) => {
      seats.push(...(await ledger.query((db) => db.selectFrom("objects").select("reading").execute())));
      return slices(...args);
    };
    expect((await site.retry()).objects).toMatchObject([{ status: "copied", rows: 8 }]);
    expect(seats).toEqual([{ reading: "erp" }]);
  });

  test("a full source holds up no other, and a copy that is publishing has given its seat up", async () => {
    const site = await siteWithSeats(engine, 1);
    for (let count = 0; count < 3; count++) await site.addCopy({ SourceConnectionSettingsName: "free", TaskId: 1 });
    for (let count = 0; count < 9; count++) await site.addCopy({});
    const { connections } = site.shared();
    const reading = gate(await connections.source("erp"), "read");
    const run = site.run();
    await until(async () => (await site.lake.list()).length === 3);
    expect(await site.lake.list()).toEqual(["1.csv", "2.csv", "3.csv"]);

    let publishing = 0;
    const published = gate(await connections.sink("lake"), "publish", { when: () => ++publishing });
    reading.open();
    await until(() => publishing > 1);
    published.open();
    expect((await run).status).toBe("succeeded");
  });
});

import { types } from "node:util";
import { describeOn } from "../support/engines";
import { blobLake } from "../support/lakes";
import { BOUNDARIES } from "../support/proxy";
import {
  commitFaults,
  DELTA,
  expectOnce,
  fatten,
  inLoad,
  ledgerSteps,
  nextDay,
  outlast,
  proxiedSite,
  SERVERS,
} from "./sites";
import { longWaits } from "./waits";

// Under Jest a socket's error is of another realm, and `mssql` drops the code of what is not an `instanceof Error`.
Object.defineProperty(Error, Symbol.hasInstance, {
  value(error) {
    return (this === Error && types.isNativeError(error)) || Object.prototype.isPrototypeOf.call(this.prototype, error);
  },
});

beforeEach(() => void longWaits());

for (const server of SERVERS) {
  describeOn(server, (engine) => {
    test("a read that is cut is read again, and never passes for a short success", async () => {
      const site = await proxiedSite("erp", { engine });
      await fatten(site, 10);
      await site.addObject("orders");
      const boundary = BOUNDARIES[site.proxy.settings.type];
      const read = { after: ["select * from"], from: "server", bytes: 2_000_000 };
      const cuts = [
        { ...read, how: "reset" },
        { ...read, how: "close" },
        { ...read, how: "close", boundary },
      ];
      await outlast(site, cuts, () => site.run({ force: true }));

      await site.insert("orders", ["D", "2024-06-04"]);
      const before = await site.lake.download("orders.parquet");
      site.proxy.inject({ ...read, how: "close", boundary, times: 5 });
      expect((await site.run({ force: true })).objects).toMatchObject([
        { status: "failed", error: expect.stringContaining("Tried 5 times") },
      ]);
      expect((await site.lake.download("orders.parquet")).equals(before)).toBe(true);
      await site.retry();
      await expectOnce(site);
    }, 180_000);

    test("a table gets each row once when its load or its commit is cut", async () => {
      const site = await proxiedSite("dw", { sinkEngine: engine });
      await fatten(site, 10);
      await site.addObject("orders", { ...DELTA, ...site.intoTable("copy") });
      const cuts = [
        inLoad(site, 2_000_000, "reset"),
        inLoad(site, 300, "close"),
        ...commitFaults(site, "set published", "reset", "close"),
      ];
      await outlast(site, cuts, nextDay(site), "copy");
      expect(await (await site.shared().connections.sink("dw")).listStaging()).toEqual([]);
    }, 180_000);

    test("a file arrives once when the ledger's commit of a claim, a seal or a record is cut", async () => {
      // A lease that was waited out would outlast the test.
      const site = await proxiedSite("meta", { engine, control: { lease: "1h" } });
      await site.addObject("orders", DELTA);
      await site.run();
      await outlast(
        site,
        Object.values(ledgerSteps(site)).flatMap((step) => commitFaults(site, step, "reset", "close")),
        nextDay(site),
      );
      expect(await site.lake.list()).toHaveLength(7);
      expect(await site.watermark(1)).toMatch(/^2024-06-09/);
      expect(await site.db.query(`select lost_holders from ${site.db.table("tidemark_objects")}`)).toEqual([
        { lost_holders: 0 },
      ]);
    }, 180_000);
  });
}

test("a blob arrives once when a block or its commit is cut, without a second read", async () => {
  const site = await proxiedSite("lake", { lake: blobLake });
  await site.addObject("orders", DELTA);
  const read = jest.spyOn(await site.shared().connections.source("erp"), "read");
  const cuts = ["comp=block&", "comp=blocklist HTTP"].flatMap((request) => [
    { from: "client", at: request, how: "reset" },
    { after: [request], from: "server", how: "close" },
    { after: [request], from: "server", bytes: 20, how: "close" },
  ]);
  const list = { after: ["blocklisttype"], from: "server", bytes: 450, how: "close" };
  await outlast(site, [...cuts, list], nextDay(site));
  expect(read).toHaveBeenCalledTimes(7);
});

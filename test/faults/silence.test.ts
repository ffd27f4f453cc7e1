import net from "node:net";
import { describeOn, postgres } from "../support/engines";
import { blobLake } from "../support/lakes";
import { gate, until } from "../support/waiting";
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
import { longWaits, shorten } from "./waits";

beforeEach(() => void longWaits());

const lettingGo = (site) => until(() => site.proxy.held() === 0);

for (const server of SERVERS) {
  describeOn(server, (engine) => {
    // Signing in to a SQL Server that is starting up, or a stand-in for one, must not pass for a stall.
    const [pipeline, limit] = engine === postgres ? [{ stallTimeout: "3s" }, 700] : [{ stallTimeout: "15s" }, 10_000];

    test("a source that goes silent is let go of and read again", async () => {
      const site = await proxiedSite("erp", { engine, pipeline });
      await fatten(site, 10);
      await site.addObject("orders");
      const silence = { after: ["select * from"], from: "server", bytes: 2_000_000, how: "silence" };
      await outlast(site, [silence], () => site.run());
      await lettingGo(site);
    }, 180_000);

    test("a table sink that goes silent in a load is let go of and loaded again", async () => {
      const site = await proxiedSite("dw", { sinkEngine: engine, pipeline });
      await fatten(site, 12);
      await site.addObject("orders", site.intoTable("copy"));
      await outlast(site, [inLoad(site, 300, "silence")], () => site.run(), "copy");
      await lettingGo(site);
    }, 180_000);

    test("a publishing commit that is never answered ends, and the rows arrive once", async () => {
      const timeout = engine === postgres ? "3s" : "30s";
      const site = await proxiedSite("dw", { sinkEngine: engine, pipeline: { timeout } });
      await site.addObject("orders", { ...DELTA, ...site.intoTable("copy") });
      if (engine !== postgres) shorten((milliseconds) => milliseconds === 120_000, limit);
      const run = nextDay(site);
      const runOrRetry = async () =>
        (await run()).status === "failed" ? site.retry() : site.run({ timestamp: "2024-06-04" });
      await outlast(site, commitFaults(site, "set published", "silence"), runOrRetry, "copy");
      await lettingGo(site);
    }, 180_000);

    test("a ledger that goes silent before or within a reply is asked again", async () => {
      const site = await proxiedSite("meta", { engine });
      await site.addObject("orders", DELTA);
      const isStatementTimeout = (milliseconds) => milliseconds >= 120_000 && milliseconds <= 125_000;
      shorten(isStatementTimeout, limit);
      shorten(isStatementTimeout, limit, net.Socket.prototype);
      const statement = ledgerSteps(site).record;
      const inReply = { after: [statement], from: "server", bytes: 10, how: "silence" };
      await outlast(site, [inReply, commitFaults(site, statement, "silence")[1]], nextDay(site));
      await lettingGo(site);
    }, 180_000);
  });
}

describeOn(postgres, (engine) => {
  test("a source that stays silent fails the object, naming the setting", async () => {
    const site = await proxiedSite("erp", { engine, pipeline: { stallTimeout: "7s" } });
    await site.addObject("orders");
    shorten((milliseconds) => milliseconds === 7_000, 150);
    site.proxy.inject({ after: ["select * from"], from: "server", how: "silence", times: 2 });
    expect((await site.run()).objects[0].error).toMatch(/no rows moved for 7s.*stallTimeout.*Tried 2 times/);
    expect(await site.lake.list()).toEqual([]);
  });

  test("a heartbeat that is never answered holds up neither the next one nor the copy", async () => {
    const site = await proxiedSite("meta", { engine, control: { lease: "2s" } });
    await site.addObject("orders");
    shorten((milliseconds) => milliseconds === 5_000, 50);
    const staging = gate(await site.shared().connections.sink("lake"), "stage");
    const running = site.run();
    await staging.reached;
    const silence = site.proxy.inject({ from: "client", at: 'objects" set "lease_until"', how: "silence" });
    await until(() => silence.times === 0);
    const lease = async () =>
      (await site.db.query(`select lease_until::text from ${site.db.table("tidemark_objects")}`))[0].lease_until;
    const before = await lease();
    await until(async () => (await lease()) !== before);
    staging.open();
    expect((await running).status).toBe("succeeded");
  });

  test("a query that no signal reaches holds up neither its copy's timeout nor closing", async () => {
    const site = await proxiedSite("erp", { engine, pipeline: { timeout: "1s" } });
    await site.addObject("orders");
    shorten((milliseconds) => milliseconds === 5_000, 50);
    site.proxy.inject({ after: ["format_type"], from: "server", how: "silence" });
    const workspace = site.workspace("2024-06-01T03:00:00Z");
    expect((await site.run({ workspace })).objects[0].error).toContain("timeout of 1s");
    await workspace.connections.close();
    await lettingGo(site);
  });
});

test("a blob request that is never answered is sent again", async () => {
  const site = await proxiedSite("lake", { lake: blobLake });
  await site.addObject("orders", DELTA);
  shorten((milliseconds) => milliseconds >= 90_000 && milliseconds < 100_000, 400);
  const faults = ["comp=block&", "HEAD /", "comp=blocklist HTTP"].map((request) => ({
    after: [request],
    from: "server",
    how: "silence",
  }));
  await outlast(site, faults, nextDay(site));
  await lettingGo(site);
});

test("the watchdog lets go of a silent blob upload", async () => {
  const site = await proxiedSite("lake", { lake: blobLake, pipeline: { stallTimeout: "1s" } });
  await site.addObject("orders");
  await outlast(site, [{ after: ["comp=block&"], from: "client", how: "silence" }], () => site.run());
  await lettingGo(site);
});

test("a step that ignores its signal is left behind", async () => {
  const site = await proxiedSite("lake", { lake: blobLake, pipeline: { timeout: "1s" } });
  await site.addObject("orders", DELTA);
  shorten((milliseconds) => milliseconds === 20_000, 50);
  site.proxy.inject({ after: ["comp=blocklist HTTP"], from: "server", how: "silence" });
  expect((await site.run()).objects[0].error).toContain("timeout of 1s");
  expect((await site.retry()).status).toBe("succeeded");
  await expectOnce(site);
});

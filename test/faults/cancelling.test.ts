import { cancelRun } from "../../src/operations/cancel";
import { startMockTds } from "../sign-in/mock-tds";
import { describeOn, postgres, sqlite, sqlserver } from "../support/engines";
import { blobLake, folderLake } from "../support/lakes";
import { createSite, statuses } from "../support/site";
import { until } from "../support/waiting";
import { DELTA, expectOnce, mockSqlServer, proxiedSite } from "./sites";
import { isBlock, isCommit, throttle } from "./throttling";
import { longWaits, shorten } from "./waits";

const ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select i as ID from n";
const ATTENTION_PACKET = 6;
const PAUSED = [[40613, "Not currently available."]];

/** Starts a run, and cancels it once `reached` holds: as Ctrl-C does, or as `cancel` does from another process. */
async function cancelWhen(site, reached, by = "Ctrl-C") {
  // Leaving a step behind must not be what ends it.
  shorten((milliseconds) => milliseconds === 20_000, 3_600_000);
  const interrupt = new AbortController();
  const onOpen = jest.fn();
  const running = site.run({ observer: { signal: interrupt.signal, onOpen } });
  await until(reached, 120_000);
  if (by === "cancel") await cancelRun(site.workspace(), onOpen.mock.calls[0][0].runId);
  else interrupt.abort();
  const report = await running;
  expect([report.status, statuses(report)]).toEqual(["cancelled", { 1: "cancelled" }]);
}

async function ordersSite(engine, options) {
  const site = await createSite(engine, options);
  await site.createTable("orders");
  return site;
}

test.each([
  ["a folder", "Ctrl-C", folderLake],
  ["a blob", "Ctrl-C", blobLake],
  ["a table", "Ctrl-C", folderLake],
  ["a folder", "cancel", folderLake],
])("a long read into %s, stopped by %s, leaves nothing", async (kind, by, lake) => {
  const site = await ordersSite(sqlite, { lake, sinkEngine: sqlite, control: { lease: "2s" } });
  const table = kind === "a table" ? "copy" : undefined;
  await site.addObject("orders", {
    CopySourceSettings: { sqlReaderQuery: ENDLESS },
    ...(table && site.intoTable(table)),
  });
  const sink = await site.shared().connections.sink(table ? "dw" : "lake");
  const stage = sink.stage.bind(sink);
  let batches = 0;
  async function* counting(rows) {
    for await (const batch of rows.batches) {
      batches++;
      yield batch;
    }
  }
  sink.stage = (output, rows, signal) => stage(output, { ...rows, batches: counting(rows) }, signal);
  await cancelWhen(site, () => batches > 1, by);
  expect([await site.lake.list(), await sink.listStaging()]).toEqual([[], []]);
  if (table) expect(await site.dw.query("select * from copy")).toEqual([]);

  await site.edit(1, { CopySourceSettings: { sqlReaderQuery: "select ID from orders" } });
  await site.retry();
  await expectOnce(site, table);
});

describeOn(postgres, (engine) => {
  test.each(["source", "sink"])("a query that waits for a lock in the %s is stopped on the server", async (role) => {
    const site = await ordersSite(engine, { sinkEngine: engine });
    await site.addObject("orders", { ...DELTA, ...site.intoTable("copy") });
    await site.run({ at: "2024-05-31T03:00:00Z" });
    await site.insert("orders", ["D", "2024-06-04"]);
    // The sink must be given this column before it can be loaded.
    await site.db.run(`alter table ${site.db.table("orders")} add extra int`);
    const [db, table] = role === "source" ? [site.db, "orders"] : [site.dw, "copy"];
    await db.run(`begin; lock table ${db.table(table)}`);
    const waiting = `select pid from pg_locks where not granted and relation = '${db.table(table)}'::regclass`;
    const isBlocked = async () => (await db.query(waiting)).length > 0;
    await cancelWhen(site, isBlocked);
    await until(async () => !(await isBlocked()));
    await db.run("rollback");
    await site.retry();
    await expectOnce(site, "copy");
  });
});

describeOn(sqlserver, (engine) => {
  test("a query that waits for a lock is cancelled", async () => {
    const site = await proxiedSite("erp", { engine });
    await site.addObject("orders");
    const sent = [];
    site.proxy.inject({ after: ["select * from"], from: "client", at: (packet) => !sent.push(packet[0]) });
    await site.db.run(`begin transaction; alter table ${site.db.table("orders")} add extra int`);
    await cancelWhen(site, () => sent.length > 0);
    await until(() => sent.includes(ATTENTION_PACKET));
    await site.db.run("rollback");
    await site.retry();
    await expectOnce(site);
  }, 180_000);
});

describe("a backoff ends", () => {
  test("for a source that is paused", async () => {
    const waits = longWaits({ hold: true });
    const { port, logins } = await startMockTds({ onLogin: () => PAUSED });
    const site = await ordersSite(sqlite, { connections: { erp: mockSqlServer(port) } });
    await site.addObject("orders");
    await cancelWhen(site, () => waits.length > 0);
    expect(logins).toHaveLength(1);
  });

  test.each([
    ["block", "cancel", isBlock],
    ["commit, which stays sealed for the retry", "Ctrl-C", isCommit],
  ])("for a throttled %s, on %s", async (_, by, picks) => {
    const waits = longWaits({ hold: true });
    const site = await ordersSite(sqlite, { lake: blobLake });
    let throttling = true;
    const lake = await throttle(site.lake, (request) => throttling && picks(request) && { status: 503 });
    site.configure({ connections: { lake }, control: { lease: "2s" } });
    await site.addObject("orders", DELTA);
    const read = jest.spyOn(await site.shared().connections.source("erp"), "read");
    await cancelWhen(site, () => waits.length > 0, by);
    expect(await site.lake.list()).toEqual([]);
    throttling = false;
    await site.retry();
    await expectOnce(site);
    expect(read).toHaveBeenCalledTimes(picks === isCommit ? 1 : 2);
  });
});

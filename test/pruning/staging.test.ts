import fs from "node:fs";
import path from "node:path";
import { onEveryEngine, sqlite } from "../support/engines";
import { createScenarioSite, createSite, statuses } from "../support/site";
import { gate, until } from "../support/waiting";
import { backdate, ledgerRows, prune } from "./ageing";

/** Fails each copy into the sink once it is staged, and leaves the staging behind. */
async function abandonIn(site, connection) {
  const sink = await site.shared().connections.sink(connection);
  const spies = ["prepare", "discard"].map((step) => jest.spyOn(sink, step).mockRejectedValue(new Error("Gone")));
  await site.run();
  for (const spy of spies) spy.mockRestore();
  return sink;
}

/** Starts a copy in a process of its own, and holds it between staging and sealing. */
async function startHeldCopy(site) {
  const workspace = site.workspace("2024-06-01T03:00:00Z");
  const sink = await workspace.connections.sink("lake");
  const held = gate(sink, "prepare", { after: true });
  // A heartbeat would renew the lease that a test has just ended.
  const isRenewal = ({ sql }) => /objects\W set \Wlease_until/.test(sql);
  const renewals = gate((await workspace.ledger()).db.getExecutor(), "executeQuery", { when: isRenewal });
  const running = site.run({ workspace, only: [1] });
  await held.reached;
  const release = () => {
    held.open();
    renewals.open();
  };
  return { sink, running, release };
}

onEveryEngine((engine) => {
  test("abandoned staging tables go, a deleted row's too, and receipts stay", async () => {
    const site = await createSite(engine);
    await site.createTable("orders");
    for (const table of ["a", "b"]) await site.addObject("orders", site.intoTable(table));
    await site.run({ at: "2024-05-31T03:00:00Z" });
    const receipts = () => site.dw.query(`select * from ${site.dw.table("tidemark_receipts")} order by owner`);
    const before = await receipts();
    const sink = await abandonIn(site, "dw");
    await site.db.run(`delete from ${site.control} where Id = 2`);

    expect((await prune(site, { dryRun: true })).sinks).toContainEqual({ connection: "dw", staging: 2 });
    expect(await sink.listStaging()).toHaveLength(2);
    expect((await prune(site)).sinks).toContainEqual({ connection: "dw", staging: 2 });
    expect([await sink.listStaging(), await receipts()]).toEqual([[], before]);
    expect(statuses(await site.retry())).toMatchObject({ 1: "copied" });
  });

  test("a holder keeps its staging while it has its lease, and cannot seal once it is pruned", async () => {
    const site = await createScenarioSite(engine);
    const { sink, running, release } = await startHeldCopy(site);
    expect((await prune(site)).sinks).toEqual([{ connection: "lake", staging: 0 }]);

    const publish = jest.spyOn(sink, "publish");
    await backdate(site, "objects", ["lease_until"], 1);
    expect((await prune(site)).sinks).toEqual([{ connection: "lake", staging: 1 }]);
    expect(await sink.listStaging()).toEqual([]);
    release();
    expect(statuses(await running)).toEqual({ 1: "copied" });
    expect(publish).toHaveBeenCalledTimes(1);
    expect(await site.names()).toEqual(["A", "B", "C"]);
  });
});

test("a holder that seals just before it would be shut out keeps its staging", async () => {
  const site = await createScenarioSite(sqlite);
  const { sink, running, release } = await startHeldCopy(site);
  const publishing = gate(sink, "publish");
  await backdate(site, "objects", ["lease_until"], 1);
  const { db } = await site.shared().ledger();
  const isShuttingOut = ({ sql }) => sql.startsWith('update "tidemark_objects"');
  const shuttingOut = gate(db.getExecutor(), "executeQuery", { when: isShuttingOut });
  const pruning = prune(site);
  await shuttingOut.reached;
  release();
  await publishing.reached;
  await site.db.run("update tidemark_objects set lease_until = '2000'");
  shuttingOut.open();
  expect((await pruning).sinks).toEqual([{ connection: "lake", staging: 0 }]);
  publishing.open();
  expect(statuses(await running)).toEqual({ 1: "copied" });
});

test("another ledger's staging stays, and a sink that fails stops no other", async () => {
  const site = await createScenarioSite(sqlite);
  const sink = await abandonIn(site, "lake");
  fs.writeFileSync(path.join(site.lake.root, ".tidemark", "0123456789ab-1-1.staged"), "");
  const objects = await ledgerRows(site, "objects");
  site.configure({ pipeline: { sink: "dw" }, connections: { dw: { type: "sqlite", path: "no/such/folder.db" } } });

  expect(await site.cli("prune")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Removed 2 pieces of abandoned staging from lake."),
    stderr: expect.stringContaining('Staging in dw was not pruned: Connection "dw" cannot be opened'),
  });
  expect(await sink.listStaging()).toEqual([{ owner: "0123456789ab-1", fence: 1 }]);
  expect(await ledgerRows(site, "objects")).toEqual(objects);
});

test("the staging of a process that was killed on this machine goes before its lease ends", async () => {
  const site = await createSite(sqlite, { control: { lease: "1h" } });
  const sqlReaderQuery = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n";
  await site.addObject("endless", { CopySourceSettings: { sqlReaderQuery } });
  const sink = await site.shared().connections.sink("lake");
  const { child, ended } = site.startCli(["run", "--trigger", "Daily"]);
  await until(async () => (await sink.listStaging()).length > 0);
  child.kill("SIGKILL");
  await ended;
  expect((await prune(site)).sinks).toEqual([{ connection: "lake", staging: 1 }]);
  expect(await sink.listStaging()).toEqual([]);
});

test("pruning creates no ledger", async () => {
  const site = await createScenarioSite(sqlite);
  expect(await prune(site)).toEqual({ dryRun: false, retention: "400d", runs: 0, outputs: 0, sinks: [] });
  expect(await site.db.query("select name from sqlite_schema where name like 'tidemark%'")).toEqual([]);
});

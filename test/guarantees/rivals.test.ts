import { setTimeout } from "node:timers/promises";
import { copyObject } from "../../src/copy/copy-object";
import { openRun } from "../../src/orchestration/open-run";
import { afterTest } from "../support/cleanup";
import { parkCopies } from "../support/copy-steps";
import { describeOn, onEveryEngine, postgres, sqlite } from "../support/engines";
import { idsWith } from "../support/site";
import { gate, until } from "../support/waiting";
import { createFleet, LOADS, SINKS } from "./fleet";
import { haltRun, killRun, slotOf, withSignals } from "./processes";

// Where a holder freezes, and where a newer slot's copy stands when it goes on. A stale commit could overwrite one that
// is recorded, and a stale commit or record could destroy one that is sealed.
const FREEZES = [
  ["before stage", "after seal"],
  ["before seal", "after record"],
  ["after seal", "after seal"],
  ["after seal", "after record"],
  ["after publish", "after seal"],
];

/** Repeats a run for as long as it is refused because an earlier attempt's lease holds. */
function runOnceFree(fleet, day, options) {
  return until(() =>
    fleet.run(day, options).catch((error) => (/already running/.test(error.message) ? false : Promise.reject(error))),
  );
}

/** Starts a process for each trigger, and lets them all go at the same moment. Returns their reports. */
async function race(fleet, day, triggerNames, whileRacing) {
  const points = { run: "before openAttempt" };
  const rivals = await Promise.all(
    triggerNames.map((triggerName) => haltRun(fleet.site, { day, points, triggerName })),
  );
  const reports = Promise.all(rivals.map((rival) => rival.resume()));
  await whileRacing?.();
  return reports;
}

for (const engine of [sqlite, postgres]) {
  describeOn(engine, () => {
    test("of two processes that start one run on a new database, one copies each object and the other none", async () => {
      const fleet = await createFleet(engine, { loads: [LOADS[1]] });
      const reports = await race(fleet, 1, ["Daily", "Daily"]);
      const outcomes = reports.map((report) => (report.refused ? report.refused : idsWith("copied", report).length));
      expect(outcomes).toContain(fleet.objects.length);
      // The loser is refused, or finds the work done if it is very slow.
      expect(String(outcomes.find((outcome) => outcome !== fleet.objects.length))).toMatch(/^0$|already running/);
      await fleet.expectSettled();
    });

    test("two processes whose triggers share every object publish each row once while the source grows", async () => {
      const fleet = await createFleet(engine, { loads: LOADS.filter((load) => !load.replaces) });
      const reports = await race(fleet, 1, ["Daily", "Manual"], async () => {
        for (let rows = 0; rows < 10; rows++) await fleet.addRows().then(() => setTimeout(30));
      });
      const ids = fleet.objects.map(({ id }) => id);
      expect(reports.map((report) => idsWith("copied", report))).toEqual([ids, ids]);
      await fleet.run(2);
      await fleet.expectSettled();
    });
  });
}

onEveryEngine((engine) => {
  withSignals(
    "a holder that is frozen past its lease, overtaken by a rerun and a newer slot, and then continued changes nothing",
    async () => {
      const loads = [LOADS[0], LOADS.at(-1)];
      const fleet = await createFleet(engine, { loads, variants: FREEZES, lease: "3s", lanes: 100 });
      await fleet.run(1, { workspace: fleet.oneLane });
      await fleet.addRows();
      const points = fleet.points(({ variant: [frozenAt] }) => frozenAt);
      const frozen = await haltRun(fleet.site, { day: 2, points, signal: "SIGSTOP" });
      expect(await runOnceFree(fleet, 2, { workspace: fleet.oneLane })).toMatchObject({ attempt: 2 });
      expect(await fleet.state()).toEqual(fleet.upToDate());

      await fleet.addRows();
      const newer = await parkCopies(
        fleet.workspace,
        fleet.points(({ variant: [, newerAt] }) => newerAt),
      );
      const running = fleet.run(3);
      afterTest(() => Promise.allSettled([newer.open(), running]));
      await newer.reached;
      const before = await fleet.everything();
      expect(await frozen.resume()).toMatchObject({ attempt: 1, status: "interrupted" });
      expect(await fleet.everything()).toEqual(before);
      newer.open();
      await running;
      expect([await fleet.state(), await fleet.staging()]).toEqual([fleet.upToDate(), []]);
    },
  );

  test("a frozen holder cannot publish rows that its successor has found refused, and is about to read again", async () => {
    const fleet = await createFleet(engine, { sinks: [SINKS[2]], loads: [LOADS[1]] });
    const { site, workspace, otherWorkspace } = fleet;
    const needed = site.dw.table("needed");
    const preCopyScript = `delete from ${needed}`;
    await site.edit(1, site.intoTable(fleet.objects[0].target, { tableOption: "autoCreate", preCopyScript }));
    const frozen = await parkCopies(otherWorkspace, { 1: "before publish" });
    const order = { triggerName: "Manual", slot: slotOf(1), startedBy: "schedule" };
    const key = { ...(await openRun(otherWorkspace, order, { token: "frozen" })), objectId: 1 };
    const stale = copyObject(otherWorkspace, key, new AbortController().signal);
    await frozen.reached;
    const heartbeat = gate(await otherWorkspace.ledger(), "query");
    await site.db.run(`update ${site.db.table("tidemark_objects")} set lease_until = '2000-01-01'`);

    // The script fails, so the successor gives the copy up. It is held just before it drops the staged rows.
    const { writer } = await workspace.connections.sink("dw");
    const statements = { before: async () => {} };
    const dropping = gate(statements, "before", { when: (sql) => sql.startsWith("drop table") });
    const session = writer.session.bind(writer);
    writer.session = (signal, work) =>
      session(signal, (inner) =>
        work({ ...inner, run: (...args) => statements.before(...args).then(() => inner.run(...args)) }),
      );
    const successor = fleet.run(1);
    await dropping.reached;

    await site.dw.run(`create table ${needed} (n int)`);
    heartbeat.open();
    frozen.open();
    expect(await stale).toEqual({ status: "finished" });
    dropping.open();
    await successor;
    await fleet.expectSettled();
  });

  withSignals("a dead holder is waited for until its leases end, but only if it was on another machine", async () => {
    const fleet = await createFleet(engine, { sinks: [SINKS[0]], loads: [LOADS[1]] });
    const { site } = fleet;
    const update = (table, changes) => site.db.run(`update ${site.db.table(`tidemark_${table}`)} set ${changes}`);
    // Its leases last an hour, so this rerun cannot have waited for them.
    await killRun(site, 1, { 1: "after seal" });
    await fleet.run(1);
    await fleet.expectSettled();

    const before = fleet.upToDate();
    await fleet.addRows();
    await killRun(site, 2, { 1: "after seal" });
    await update("attempts", "process = replace(process, '@', '@another-')");
    await update("objects", "holder = replace(holder, '@', '@another-')");
    await expect(fleet.run(2)).rejects.toThrow("already running");

    await update("attempts", "lease_until = '2000-01-01'");
    const turnedAway = await parkCopies(fleet.workspace, { run: "after nextGroup" });
    const rerun = fleet.run(2);
    await turnedAway.reached;
    expect(turnedAway.results.run).toEqual({ objectIds: [], blocked: true });
    expect(await fleet.state()).toEqual(before);
    await update("objects", "lease_until = '2000-01-01'");
    turnedAway.open();
    await rerun;
    await fleet.expectSettled();
  });
});

describeOn(postgres, (engine) => {
  withSignals("a holder frozen while it loads a staging table, which it keeps locked, is overtaken too", async () => {
    const fleet = await createFleet(engine, { sinks: [SINKS[2]], loads: [LOADS[1]], lease: "1s" });
    const frozen = await haltRun(fleet.site, { day: 1, points: { 1: "inside stage" }, signal: "SIGSTOP" });
    await fleet.addRows();
    await runOnceFree(fleet, 1);
    expect(await fleet.state()).toEqual(fleet.upToDate());
    expect(await frozen.resume()).toMatchObject({ attempt: 1, status: "interrupted" });
    await fleet.expectSettled();
  });
});

import { repairObjects } from "../../src/operations/repair";
import { backfill } from "../backfill/backfilling";
import { describeOn, onEveryEngine, postgres, sqlite } from "../support/engines";
import { idsWith, statuses } from "../support/site";
import { until } from "../support/waiting";
import { createFleet, LOADS, SINKS } from "./fleet";
import { haltRun, killRun, withSignals } from "./processes";

// In order. The point after one step is also the point before the next: planning lies between the second and the
// third, and `deduplicate` writes its fingerprints between "after stage" and "before prepare".
const POINTS = [
  "before claim",
  "after claim",
  "before stage",
  "inside stage",
  "after stage",
  "before prepare",
  "before seal",
  "after seal",
  "after publish",
  "after record",
];

// Where one process dies, and where the next does. After a seal, the next one first publishes and records that copy.
const TWO_DEATHS = [
  ["after seal", "after claim"],
  ["after seal", "after publish"],
  ["after seal", "after record"],
  ["after seal", "inside stage"],
  ["after publish", "after publish"],
  ["after publish", "after record"],
  ["after publish", "after seal"],
  ["inside stage", "before discard"],
  ["before prepare", "after discard"],
  ["before seal", "before seal"],
];

const isPast = (milestone, point) => POINTS.indexOf(point) >= POINTS.indexOf(milestone);

/** Adds rows, and kills the run that copies them. Returns what that run was to achieve. */
async function killOnce(fleet, day, pointOf) {
  const before = await fleet.state();
  await fleet.addRows();
  const after = fleet.upToDate();
  await killRun(fleet.site, day, fleet.points(pointOf));
  expect(await fleet.state()).toEqual(
    fleet.each((object) => ({
      rows: (isPast("after publish", pointOf(object)) ? after : before)[object.label].rows,
      watermark: (isPast("after record", pointOf(object)) ? after : before)[object.label].watermark,
    })),
  );
  return after;
}

onEveryEngine((engine) => {
  // A folder shows all that the ledger's engine has to do with files.
  withSignals.each(engine === sqlite ? SINKS : SINKS.filter(({ name }) => name !== "Blob Storage"))(
    "every load into $name survives SIGKILL at every step, and again during its recovery",
    async (sink) => {
      const fleet = await createFleet(engine, { sinks: [sink], variants: POINTS, lanes: 1 });
      await fleet.run(1);

      // A rerun of the slot finishes what was sealed without reading again, and reads the rest afresh.
      const sealed = await killOnce(fleet, 2, ({ variant }) => variant);
      // On PostgreSQL a load that is cut short takes its staging table with it.
      const leaving = engine === postgres && sink.name.startsWith("a table") ? 4 : 5;
      if (sink.name !== "Blob Storage") expect(await fleet.staging()).toHaveLength(leaving * LOADS.length);
      const remembering = fleet.objects.filter(({ load }) => load.settings.tidemark?.deduplicate && !sink.upserts);
      expect(await fleet.strayFingerprints()).toEqual(
        remembering
          .filter((o) => isPast("before prepare", o.variant) && o.variant !== "after record")
          .map(({ id }) => id),
      );
      await fleet.addRows();
      const fresh = fleet.upToDate();
      expect(statuses(await fleet.run(2))).toEqual(
        fleet.points(({ variant }) => (variant === "after record" ? "skipped" : "copied")),
      );
      expect(await fleet.state()).toEqual(
        fleet.each(({ label, variant }) => (isPast("after seal", variant) ? sealed : fresh)[label]),
      );
      expect(await fleet.staging()).toEqual([]);

      // A later slot does both.
      await killOnce(fleet, 3, ({ variant }) => variant);
      await fleet.addRows();
      await fleet.run(4);
      await fleet.expectSettled();

      const deaths = ({ variant }) => TWO_DEATHS[POINTS.indexOf(variant)];
      const earlier = fleet.upToDate();
      const interrupted = await killOnce(fleet, 5, (object) => deaths(object)[0]);
      await fleet.addRows();
      await killRun(
        fleet.site,
        6,
        fleet.points((object) => deaths(object)[1]),
      );
      expect(await fleet.state()).toEqual(
        fleet.each((object) => {
          const [first, second] = deaths(object);
          const published = isPast("after seal", first) && second !== "after claim";
          const recorded = published && second !== "after publish";
          return {
            rows: (published ? interrupted : earlier)[object.label].rows,
            watermark: (recorded ? interrupted : earlier)[object.label].watermark,
          };
        }),
      );
      await fleet.run(6);
      await fleet.expectSettled();
    },
  );

  withSignals("a repair survives SIGKILL too", async () => {
    const variants = ["inside stage", "after seal", "after publish"];
    const fleet = await createFleet(engine, { sinks: [SINKS[0], SINKS[2]], loads: LOADS.slice(1), variants });
    await fleet.run(1);
    await fleet.addRowBeyondLookback();
    await killRun(
      fleet.site,
      undefined,
      fleet.points(({ variant }) => variant),
    );
    await fleet.run(2);
    const { status, repairs } = await repairObjects(fleet.workspace, {});
    const unsealed = fleet.objects.filter(({ variant }) => variant === "inside stage").map(({ id }) => id);
    expect([status, idsWith("copied", repairs[0])]).toEqual(["succeeded", unsealed]);
    await fleet.expectSettled();
  });

  withSignals("a backfill survives SIGKILL in any step, whether its rerun or a load comes next", async () => {
    const variants = ["inside stage", "after seal", "after publish", "after record"];
    const fleet = await createFleet(engine, {
      sinks: [SINKS[0], SINKS[2], SINKS[3]],
      loads: LOADS.slice(-1),
      variants,
    });
    const { site } = fleet;
    await fleet.run(1);
    const [[load, held]] = fleet.sources;
    const old = ["2023-02-01", "2023-05-01", "2023-08-01"];
    await site.insert(held.source, ...old.map((day) => [day, day]));
    fleet.sources.set(load, { ...held, rows: [...old, ...held.rows] });

    const request = { only: { value: ["*"] }, from: { value: "2023-01-01" }, to: { value: "2024-01-01" } };
    const kill = () =>
      killRun(
        site,
        undefined,
        fleet.points(({ variant }) => variant),
        request,
      );
    await kill();
    await fleet.run(2);
    await kill();
    expect((await backfill(site, "2023-01-01", "2024-01-01")).status).toBe("succeeded");
    await fleet.expectSettled();
  });

  // An open transaction holds locks, so these take a process each.
  withSignals(
    "SIGKILL around the opening, or just before any commit, leaves no trace of what was not committed",
    async () => {
      const fleet = await createFleet(engine, { sinks: [SINKS[2]], loads: LOADS.slice(-1) });
      await fleet.run(1);
      const [{ label }] = fleet.objects;
      const cases = [
        { points: { run: "before openAttempt" }, attempt: 1 },
        { points: { run: "inside openAttempt" }, attempt: 1 },
        { points: { run: "after openAttempt" } },
        { points: { 1: "inside claim" } },
        { points: { 1: "inside seal" } },
        { points: { 1: "inside publish" } },
        { points: { 1: "inside record" }, published: true },
      ];
      for (const [index, { points, attempt = 2, published }] of cases.entries()) {
        const before = fleet.upToDate()[label];
        await fleet.addRows();
        await killRun(fleet.site, index + 2, points);
        const { rows } = published ? fleet.upToDate()[label] : before;
        expect([points, await fleet.state()]).toEqual([points, { [label]: { ...before, rows } }]);
        expect(await fleet.run(index + 2)).toMatchObject({ attempt, objects: [{ status: "copied" }] });
        await fleet.expectSettled();
      }
    },
  );
});

describeOn(postgres, (engine) => {
  withSignals("a killed process's pre-copy script, which its server goes on running, takes no effect", async () => {
    const fleet = await createFleet(engine, { sinks: [SINKS[2]], loads: [LOADS[1]] });
    const { site, objects } = fleet;
    const { dw } = site;
    await dw.run(`create table ${dw.table("scripts")} (backend int)`);
    const lock = `hashtext('${dw.schema}')`;
    const preCopyScript = `insert into ${dw.table("scripts")} values (pg_backend_pid()); select pg_advisory_xact_lock(${lock})`;
    await site.edit(1, site.intoTable(objects[0].target, { tableOption: "autoCreate", preCopyScript }));
    const waitingFor = (backend) =>
      until(async () => {
        const [row] = await dw.query(`select pid from pg_stat_activity where ${backend} = any(pg_blocking_pids(pid))`);
        return row?.pid;
      });

    await dw.run(`select pg_advisory_lock(${lock})`);
    const { child, closed } = await haltRun(site, { day: 1, points: { 1: "before publish" } });
    child.stdin.end();
    const orphan = await waitingFor("pg_backend_pid()");
    child.kill("SIGKILL");
    await closed;

    const rerun = fleet.run(1);
    const successor = await waitingFor(orphan);
    await dw.run(`select pg_advisory_unlock(${lock})`);
    await rerun;
    await fleet.expectSettled();
    expect(await dw.query(`select backend from ${dw.table("scripts")}`)).toEqual([{ backend: successor }]);
  });
});

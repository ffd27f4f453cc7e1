import { onEveryEngine, sqlite } from "../support/engines";
import { until } from "../support/waiting";
import { createFleet, LOADS, SINKS } from "./fleet";
import { haltRun, killRun, withSignals } from "./processes";

/** Two slices: the first row, and all the others. So the second always has the rows that a test adds. */
const LOADS_IN_PARTS = LOADS.slice(0, 2).map((load) => ({
  ...load,
  settings: { ...load.settings, tidemark: { ...load.settings.tidemark, parts: 2 } },
  cells: {
    CopySourceSettings: { partitionOption: "DynamicRange", partitionLowerBound: 1, partitionUpperBound: 2 },
  },
}));

const FILE_PER_PART = {
  ...SINKS[0],
  name: "a file for each part",
  cells: ({ site }, target) => ({ SinkObjectSettings: site.file(null, target) }),
};

/** A point of the second part, or of the claims before and after the parts. */
const POINTS = [
  "before storeSplit",
  "after storeSplit",
  "part: after claimPart",
  "part: inside stage",
  "part: before recordPart",
  "before join",
  "after join",
  "after seal",
  "after publish",
  "after record",
];

/** The first part stands still too, so that no transaction is open when the process stops. */
function pointsOf({ objects }) {
  return Object.fromEntries(
    objects.flatMap(({ id, variant }) =>
      variant.startsWith("part: ")
        ? [
            [`${id}/0`, "after recordPart"],
            [`${id}/1`, variant.slice(6)],
          ]
        : [[id, variant]],
    ),
  );
}

onEveryEngine((engine) => {
  const sinks = engine === sqlite ? [...SINKS, FILE_PER_PART] : [SINKS[2]];

  withSignals.each(sinks)("a copy in parts into $name survives SIGKILL at every step", async (sink) => {
    const fleet = await createFleet(engine, { sinks: [sink], loads: LOADS_IN_PARTS, variants: POINTS, lanes: 2 });
    await fleet.run(1);
    // The first is mended by a rerun of its slot, and the second by a later slot.
    for (const [killed, next] of [
      [2, 2],
      [3, 4],
    ]) {
      const before = await fleet.state();
      await fleet.addRows();
      await killRun(fleet.site, killed, pointsOf(fleet));
      const after = fleet.upToDate();
      expect(await fleet.state()).toEqual(
        fleet.each(({ label, variant }) => ({
          rows: (["after publish", "after record"].includes(variant) ? after : before)[label].rows,
          watermark: (variant === "after record" ? after : before)[label].watermark,
        })),
      );
      await fleet.run(next);
      await fleet.prune();
      await fleet.expectSettled();
    }
  });

  withSignals(
    "a part or a join that is frozen past its lease, overtaken and then continued changes nothing",
    async () => {
      const variants = [
        "before storeSplit",
        "part: after claimPart",
        "part: before recordPart",
        "before join",
        "after join",
      ];
      const fleet = await createFleet(engine, { sinks, loads: [LOADS_IN_PARTS[0]], variants, lease: "3s", lanes: 2 });
      await fleet.run(1);
      await fleet.addRows();
      const frozen = await haltRun(fleet.site, { day: 2, points: pointsOf(fleet), signal: "SIGSTOP" });
      await until(() =>
        fleet.run(2).catch((error) => (/already running/.test(error.message) ? false : Promise.reject(error))),
      );
      await fleet.addRows();
      await fleet.run(3);

      const settled = await fleet.everything();
      expect(await frozen.resume()).toMatchObject({ status: "interrupted" });
      expect(await fleet.everything()).toEqual(settled);
      await fleet.prune();
      await fleet.expectSettled();
    },
  );
});

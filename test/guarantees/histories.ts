import fc from "fast-check";

export const KINDS = [
  { name: "plain, into files" },
  { name: "plain, into a table", intoTable: true },
  { name: "deduplicated, into files", deduplicates: true },
  { name: "deduplicated, into a table", deduplicates: true, intoTable: true },
  { name: "upsert", upserts: true, intoTable: true },
  { name: "upsert with ties", upserts: true, deduplicates: true, intoTable: true },
  { name: "full", replaces: true },
];

export const FAILURE_POINTS = [
  "inside stage",
  "after stage",
  "before seal",
  "after seal",
  "before publish",
  "after publish",
  "before record",
];
export const KILL_POINTS = ["after claim", ...FAILURE_POINTS, "after record"];

export const LAST_DAY = 3;

/** Evenly, since `fc.integer` favours its ends in early runs. Shrinks towards the first. */
const oneOf = (...values) => fc.noBias(fc.constantFrom(...values));
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const event = (type, fields) => fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true });

const id = oneOf(1, 2);
const day = oneOf(1, 2, LAST_DAY);
/** From the highest hour so far: 0 is a tie, and below that the commit is late. */
const offset = oneOf(1, 1, 2, 4, 0, 0, -1, -2, -4);
// Two names make identical rows common.
const name = oneOf("a", "b");
const row = oneOf(0, 1, 2, 3);

const change = weighted(
  [6, event("insert", { name, offset })],
  [2, event("update", { row, name, offset })],
  [1, event("twin", { row })],
  [1, event("delete", { row })],
);

const edit = fc.oneof(
  event("flip", { id }),
  event("columns", { id, day: oneOf(null, 1, 2, LAST_DAY), flag: oneOf(0, 1) }),
  event("reset", { id, hours: oneOf(1, 3, 20) }),
);

const fault = weighted(
  [4, fc.constant(undefined)],
  [2, fc.record({ id, point: oneOf(...FAILURE_POINTS), kills: fc.constant(false) })],
  [3, fc.record({ id, point: oneOf(...KILL_POINTS), kills: fc.constant(true) })],
);

const run = event("run", {
  trigger: oneOf("Daily", "Daily", "Manual"),
  day,
  force: oneOf(false, false, false, true),
  lookback: oneOf(undefined, undefined, undefined, 0, 2, 6),
  only: oneOf(undefined, undefined, undefined, undefined, undefined, 1),
  fault,
});

const repair = event("repair", { id, fault });

const list = (item, minLength, maxLength) => fc.noBias(fc.array(item, { minLength, maxLength, size: "max" }));

/** Two objects, and some runs with changes and hand edits before each. Both triggers select the first object. */
export const history = fc.record({
  objects: fc
    .tuple(oneOf(...KINDS), oneOf(...KINDS), oneOf(["Daily", "Manual"], ["Daily"]))
    .map(([first, second, triggers]) => [
      { id: 1, ...first, triggers: ["Daily", "Manual"] },
      { id: 2, ...second, triggers },
    ]),
  events: list(fc.tuple(list(weighted([4, change], [1, edit]), 0, 5), weighted([5, run], [1, repair])), 1, 5).map(
    (rounds) => rounds.flat(2),
  ),
});

/** Played first, because chance seldom finds them. */
export const RARE_HISTORIES = [
  // A repair sends the twin of a row that is remembered. Both must be remembered then.
  {
    objects: [{ id: 1, ...KINDS[2], triggers: ["Daily"] }],
    events: [
      { type: "run", trigger: "Daily", day: 1 },
      { type: "twin", row: 0 },
      { type: "repair", id: 1 },
    ],
  },
  // A row is changed in place, and then changed back.
  {
    objects: [{ id: 1, ...KINDS[2], triggers: ["Daily"] }],
    events: [
      { type: "run", trigger: "Daily", day: 1 },
      { type: "update", row: 0, name: "b", offset: 0 },
      { type: "run", trigger: "Daily", day: 2 },
      { type: "update", row: 0, name: "a", offset: 0 },
    ],
  },
  // A forced run publishes the copy that was sealed before it, and then reads again.
  {
    objects: [{ id: 1, ...KINDS[1], triggers: ["Daily"] }],
    events: [
      { type: "run", trigger: "Daily", day: 1, fault: { id: 1, point: "after seal", kills: true } },
      { type: "insert", name: "b", offset: 1 },
      { type: "run", trigger: "Daily", day: 1, force: true },
    ],
  },
];

import fc from "fast-check";
import { toBatch } from "../../src/model/batches";
import { formatCell } from "../../src/model/cell-text";
import { FingerprintCounts } from "../../src/model/fingerprint-counts";
import { fingerprinter } from "../../src/model/fingerprints";
import { EVERY_COLUMN, sampleCells } from "../formats/arbitrary-cells";

const TEXT = { kind: "text" };

/** Of one row, given as `[name, type, cell]` for each column. */
function fingerprint(...cells) {
  const columns = cells.map(([name, type]) => ({ name, type }));
  const batch = toBatch(
    columns,
    cells.map(([, , cell]) => [cell]),
  );
  return fingerprinter(columns)(batch).toString("hex");
}

test("the method never changes, since the ledger stores its results", () => {
  const row = [
    ["name", TEXT, "né, and more than a block"],
    ["id", { kind: "integer", bits: 32 }, 7],
    ["flag", { kind: "boolean" }, true],
    ["price", { kind: "decimal", precision: 9, scale: 3 }, -1_500n],
    ["wide", { kind: "decimal", precision: 38, scale: 2 }, -(10n ** 26n + 10n)],
    ["ratio", { kind: "float", bits: 32 }, 0.5],
    ["day", { kind: "date" }, -3],
    ["time", { kind: "time", digits: 7 }, 8n],
    ["wall", { kind: "datetime", digits: 7 }, 9n],
    ["at", { kind: "instant", digits: 7 }, { ticks: 5n, offsetMinutes: -60 }],
  ];
  // What the package murmurhash3js-revisited gives for the message that fingerprints.ts describes.
  expect(fingerprint(...row)).toBe("2d1448ad82aa1fdae4f2aa299d0943bb");
});

test.each(EVERY_COLUMN)("$name: values have the same fingerprint just if they are equal, at any size", (column) => {
  const { type } = column;
  const [cells] = sampleCells([column], { rows: 300, values: 200, oneNullIn: 9 });
  const all = (column, cells) =>
    fingerprinter([column])(toBatch([column], [cells]))
      .toString("hex")
      .match(/.{32}/g);
  const classes = (items) => items.map((item) => items.indexOf(item));
  expect(classes(all(column, cells))).toEqual(
    classes(cells.map((cell) => (cell === null ? null : formatCell(type, cell)))),
  );

  const widest = {
    integer: [{ bits: 64 }, BigInt],
    float: [{ bits: 64 }, Number],
    decimal: [
      { precision: 38, scale: type.scale + 38 - type.precision },
      (cell) => cell * 10n ** BigInt(38 - type.precision),
    ],
  };
  const [size, widen] = widest[type.kind] ?? [{ digits: 7 }, (cell) => cell];
  const widened = cells.map((cell) => (cell === null ? null : widen(cell)));
  expect(all({ ...column, type: { ...type, ...size } }, widened)).toEqual(all(column, cells));
});

test("widening a column, or adding one that is NULL, changes no fingerprint", () => {
  const decimal = (scale) => ({ kind: "decimal", precision: 20, scale });
  expect(fingerprint(["a", { kind: "integer", bits: 16 }, 100], ["b", decimal(0), 100n], ["c", decimal(1), 105n])).toBe(
    fingerprint(
      ["a", { kind: "integer", bits: 64 }, 100n],
      ["b", decimal(2), 10000n],
      ["c", decimal(3), 10500n],
      ["d", TEXT, null],
    ),
  );
});

test("rows that differ ever so little have different fingerprints", () => {
  const pair = (a, b) => fingerprint(["a", TEXT, a], ["b", TEXT, b]);
  const one = (type, cell) => fingerprint(["c", type, cell]);
  const all = [
    ...[
      ["x", null],
      [null, "x"],
      ["x", ""],
      ["", "x"],
      ['x"b"0:', null],
      [null, null],
    ].map((row) => pair(...row)),
    ...[0, -0, Number.NaN].map((cell) => one({ kind: "float", bits: 64 }, cell)),
    ...[10n, 100n].map((cell) => one({ kind: "decimal", precision: 5, scale: 0 }, cell)),
    ...[[0xfe], [0xff], []].map((cell) => one({ kind: "binary" }, Uint8Array.from(cell))),
    ...[0, 60].map((offsetMinutes) => one({ kind: "instant", digits: 7 }, { ticks: 1n, offsetMinutes })),
  ];
  expect(new Set(all).size).toBe(all.length);
});

test("the multiset agrees with a Map, as it grows and with colliding slots", () => {
  const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(1_500)), { minLength: 3_000, maxLength: 4_000 });
  const agrees = (history) => {
    const [counts, model, answers, expected] = [new FingerprintCounts(), new Map(), [], []];
    for (const [adds, key] of history) {
      const bytes = Buffer.alloc(20);
      bytes.writeInt32LE(-(key % 97), 4);
      bytes.writeInt32LE(key, 8 + 4 * (key % 3));
      const held = model.get(key) ?? 0;
      answers.push(counts.has(bytes, 4), adds ? counts.add(bytes, 4) : counts.take(bytes, 4));
      expected.push(held > 0, adds ? undefined : held > 0);
      model.set(key, Math.max(0, held + (adds ? 1 : -1)));
    }
    expect([answers, counts.size]).toEqual([expected, [...model.values()].reduce((sum, held) => sum + held)]);
  };
  fc.assert(fc.property(steps, agrees), { seed: 5, numRuns: 5 });
});

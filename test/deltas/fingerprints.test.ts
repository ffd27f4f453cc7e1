import fc from "fast-check";
import { toBatch } from "../../src/model/batches";
import { FingerprintCounts, fingerprinter } from "../../src/model/fingerprints";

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
  // The first half of SHA-256 over `"id"1:7"name"2:né`.
  expect(fingerprint(["name", TEXT, "né"], ["id", { kind: "integer", bits: 32 }, 7])).toBe(
    "42bdd960a53f95f3290366bdda6fde08",
  );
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

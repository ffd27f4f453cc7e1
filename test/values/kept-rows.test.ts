import fc from "fast-check";
import { cellsOf, keepRows, toBatch } from "../../src/model/batches";

const int64 = fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n);
const TYPES = [
  [{ kind: "boolean" }, fc.boolean()],
  [{ kind: "integer", bits: 8 }, fc.nat(255)],
  [{ kind: "integer", bits: 16 }, fc.integer({ min: -9, max: 999 })],
  [{ kind: "integer", bits: 64 }, int64],
  [{ kind: "float", bits: 64 }, fc.double()],
  [{ kind: "decimal", precision: 38, scale: 2 }, fc.bigInt(-(10n ** 37n), 10n ** 37n)],
  [{ kind: "text" }, fc.string({ unit: "binary", maxLength: 60, size: "max" })],
  [{ kind: "binary" }, fc.uint8Array().map(Buffer.from)],
  [{ kind: "date" }, fc.integer()],
  [
    { kind: "instant", digits: 7 },
    fc.tuple(int64, fc.nat(840)).map(([ticks, offsetMinutes]) => ({ ticks, offsetMinutes })),
  ],
];
const COLUMNS = TYPES.map(([type], index) => ({ name: `c${index}`, type }));

test("keepRows keeps the marked rows of every type, and drops the columns after those given", () => {
  const row = fc.tuple(...TYPES.map(([, cell]) => fc.option(cell)), fc.boolean());
  fc.assert(
    fc.property(fc.array(row, { maxLength: 30, size: "max" }), (rows) => {
      const all = [...COLUMNS, { name: "keep", type: { kind: "boolean" } }];
      const cells = all.map((_, index) => rows.map((row) => row[index]));
      const keep = cells.pop();
      const kept = keepRows(toBatch(all, [...cells, keep]), COLUMNS, keep);
      expect(kept.data.children.map((_, index) => cellsOf(kept, index))).toEqual(
        cells.map((column) => column.filter((_, row) => keep[row])),
      );
    }),
    { seed: 1 },
  );
});

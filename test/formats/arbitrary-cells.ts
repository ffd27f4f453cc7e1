import fc from "fast-check";
import { FIRST_TICK, floorTicks, TICKS_PER_DAY } from "../../src/model/moments";

const LAST_DAY = 2_932_896;

const decimals = [1, 9, 10, 18, 19, 21, 22, 28, 38].flatMap((precision) =>
  [0, precision >> 1, precision].map((scale) => ({ kind: "decimal", precision, scale })),
);

export const EVERY_COLUMN = [
  ...["boolean", "text", "binary", "uuid", "date"].map((kind) => ({ kind })),
  ...[8, 16, 32, 64].map((bits) => ({ kind: "integer", bits })),
  ...[32, 64].map((bits) => ({ kind: "float", bits })),
  ...["time", "datetime", "instant"].flatMap((kind) => [0, 3, 7].map((digits) => ({ kind, digits }))),
  ...decimals,
].map((type, index) => ({ name: `${type.kind}${index}`, type }));

function upTo(limit) {
  return fc.oneof(
    fc.bigInt(-limit, limit),
    fc.tuple(fc.bigInt(-limit, limit), fc.bigInt(0n, 127n)).map(([value, shift]) => value >> shift),
    fc.tuple(fc.bigInt(-99n, 99n), fc.bigInt(0n, 37n)).map(([value, zeros]) => (value * 10n ** zeros) % limit),
  );
}

function arbitraryCell(type) {
  const ticks = (min, max) => fc.bigInt(min, max).map((value) => floorTicks(value, type.digits));
  const lastTick = BigInt(LAST_DAY + 1) * TICKS_PER_DAY - 1n;
  switch (type.kind) {
    case "boolean":
      return fc.boolean();
    case "integer":
      if (type.bits === 64) return fc.oneof(upTo(2n ** 63n - 1n), fc.constant(-(2n ** 63n)));
      return type.bits === 8
        ? fc.nat(255)
        : fc.integer({ min: -(2 ** (type.bits - 1)), max: 2 ** (type.bits - 1) - 1 });
    case "float":
      return type.bits === 32 ? fc.float() : fc.double();
    case "decimal":
      return upTo(10n ** BigInt(type.precision) - 1n);
    case "text":
      return fc.oneof(
        fc.string({ unit: "binary", maxLength: 60, size: "max" }),
        fc.string({ unit: fc.constantFrom(...'a"\\,\r\n \t\0é\u00a0\u3000\ufeff茶🍵'), maxLength: 4 }),
      );
    case "binary":
      return fc.uint8Array({ maxLength: 200, size: "max" }).map((bytes) => Buffer.from(bytes));
    case "uuid":
      return fc.uuid();
    case "date":
      return fc.integer({ min: Number(FIRST_TICK / TICKS_PER_DAY), max: LAST_DAY });
    case "time":
      return ticks(0n, TICKS_PER_DAY - 1n);
    case "datetime":
      return ticks(FIRST_TICK, lastTick);
    case "instant":
      return fc.record({
        ticks: ticks(FIRST_TICK + TICKS_PER_DAY, lastTick - TICKS_PER_DAY),
        offsetMinutes: fc.integer({ min: -840, max: 840 }),
      });
  }
}

/** The cells of each column: so many values, over and over until there are enough rows. */
export function sampleCells(columns, { rows, values = rows, oneNullIn = 0, seed = 1 }) {
  return columns.map(({ type }, index) => {
    const cell = oneNullIn ? fc.option(arbitraryCell(type), { freq: oneNullIn }) : arbitraryCell(type);
    const sampled = fc.sample(cell, { numRuns: values, seed: seed * 1_000 + index });
    return Array.from({ length: rows }, (_, row) => sampled[row % values]);
  });
}

/** The cells of each column over all these batches. */
export function joined(batches) {
  return batches[0].map((_, index) => batches.flatMap((cells) => cells[index]));
}

import type Sqlite from "better-sqlite3";
import { MOST_DECIMAL_DIGITS } from "../../model/columns";
import { scaleDecimal } from "../../model/decimals";
import { inColumn } from "../../model/errors";
import { parseMoment, utcTicks } from "../../model/moments";

export function ticksOf(value: unknown): bigint {
  return utcTicks(parseMoment(String(value)));
}

/** Digits of one width, shifted to be positive, whose text order is their order as numbers. */
export function sortableDecimal(value: unknown, scale: number): string {
  return String(scaleDecimal(String(value), scale).unscaled + 2n * 10n ** BigInt(MOST_DECIMAL_DIGITS));
}

/** The functions by which a statement orders what SQLite holds as text. */
export function addOrderingFunctions(database: Sqlite.Database): void {
  database.function("tidemark_ticks", { deterministic: true }, (value, column) =>
    value === null ? null : inColumn(String(column), () => ticksOf(value)),
  );
  database.function("tidemark_decimal", { deterministic: true }, (value, column, scale) =>
    value === null ? null : inColumn(String(column), () => sortableDecimal(value, Number(scale))),
  );
}

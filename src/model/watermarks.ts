import { formatCell, parseCell, toBuffer } from "./cell-text";
import type { Cell, Column, ColumnType } from "./columns";
import { formatDecimal, scaleDecimal } from "./decimals";
import { ValueError } from "./errors";
import { dayOf, FIRST_TICK, floorTicks, TICKS_PER_SECOND, utcTicks } from "./moments";
import { parseTypedMoment } from "./typed-moments";

/** The range `(low, high]` of a watermark column that one delta copy reads. Bounds are text, at full precision. */
export interface Window {
  column: Column;
  /** Null: from the beginning. */
  low: string | null;
  /** Null: the source has no watermark yet, so the window is empty. */
  high: string | null;
}

type TemporalType = Extract<ColumnType, { kind: "date" | "datetime" | "instant" }>;

export function isTemporal(type: ColumnType): type is TemporalType {
  return type.kind === "date" || type.kind === "datetime" || type.kind === "instant";
}

/** Of binary columns only a row version can serve: an unsigned counter of 8 bytes. */
export function canBeWatermark(type: ColumnType): boolean {
  return type.kind === "binary" ? type.length === 8 : !["boolean", "uuid", "time"].includes(type.kind);
}

/** A value as the control table keeps it. Date-times have a `T` and no trailing zeros, as ADF writes them. */
export function formatWatermark(type: ColumnType, cell: Cell): string {
  if (type.kind === "binary") return String(toBuffer(cell as Uint8Array).readBigUInt64BE());
  const text = formatCell(type, cell);
  return isTemporal(type) ? text.replace(" ", "T").replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1") : text;
}

function temporalBound(type: TemporalType, start: string, lookbackSeconds: number): string | null {
  const moment = parseTypedMoment(start);
  if (moment.offsetMinutes && type.kind !== "instant") {
    throw new ValueError("has an offset, but the column has no time zone: write the column's own wall-clock time");
  }
  const ticks = utcTicks(moment) - BigInt(lookbackSeconds) * TICKS_PER_SECOND;
  if (ticks < FIRST_TICK) return null;
  if (type.kind === "date") return formatWatermark(type, dayOf(ticks));
  const floor = floorTicks(ticks, type.digits);
  return formatWatermark(type, type.kind === "instant" ? { ticks: floor, offsetMinutes: 0 } : floor);
}

/**
 * The exclusive lower bound for a stored start value. It is rounded down to what the column can hold,
 * which selects the same rows; left to the server it could be rounded up, past a row.
 */
export function lowerBound(type: ColumnType, start: string, lookbackSeconds = 0): string | null {
  if (isTemporal(type)) return temporalBound(type, start, lookbackSeconds);
  const text = start.trim();
  switch (type.kind) {
    case "integer":
      return String(parseCell({ kind: "integer", bits: 64 }, String(scaleDecimal(text, 0).unscaled)));
    case "decimal":
      return formatDecimal(scaleDecimal(text, type.scale).unscaled, type.scale);
    case "float":
      return formatWatermark(type, parseCell(type, text));
    case "binary":
      if (/^(\d+|0x[\da-f]+)$/i.test(text) && BigInt(text) < 2n ** 64n) return String(BigInt(text));
      throw new ValueError("is not a row version: write it as 2023 or 0x07E7");
    default:
      return start;
  }
}

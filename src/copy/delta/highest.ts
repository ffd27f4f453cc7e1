import type { Reading, Source } from "../../connectors/source";
import { START_KEY } from "../../control/stored-watermark";
import type { Column, ColumnType } from "../../model/columns";
import { ValueError } from "../../model/errors";
import { TICKS_PER_MINUTE, TICKS_PER_SECOND } from "../../model/moments";
import { counted } from "../../model/plural";
import { isTemporal, type TemporalType, watermarkAt, watermarkTicks } from "../../model/watermarks";
import { offsetMinutesAt } from "../../model/zones";

/** A source's watermark, ready to be asked about. */
export interface Watermark {
  source: Source;
  reading: Reading;
  columns: Column[];
  type: ColumnType;
  warn(warning: string): void;
}

const EARLIEST_ZONE_MINUTES = 14 * 60;

/** The source's clock, as a watermark. */
async function present({ source, reading }: Watermark, type: TemporalType): Promise<string> {
  const now = await source.now(reading);
  const { timeZone } = source;
  const offset = timeZone ? offsetMinutesAt(timeZone, Number(now / TICKS_PER_SECOND) * 1_000) : EARLIEST_ZONE_MINUTES;
  return watermarkAt(type, now + (type.kind === "instant" ? 0n : BigInt(offset) * TICKS_PER_MINUTE)) as string;
}

export async function isAheadOfSource(watermark: Watermark, value: string): Promise<boolean> {
  const { type } = watermark;
  return isTemporal(type) && watermarkTicks(value) > watermarkTicks(await present(watermark, type));
}

/** Whether the source has rows above `low` and up to `high`. */
export async function hasRows(
  { source, reading, columns }: Watermark,
  low: string | null,
  high: string | null,
): Promise<boolean> {
  return high !== null && low !== high && (await source.highest(reading, columns, low, high)) !== null;
}

/** A value such as `infinity` has no place in the calendar. */
function beyondCalendar(error: Error): undefined {
  if (!(error.cause instanceof ValueError)) throw error;
}

/**
 * Where the watermark moves to; null if it stays. Asking only above the start lets the source do the ordering, and the
 * watermark cannot move back. It never passes the source's clock, or one row would hide all that are written until then.
 */
export async function highestDue(watermark: Watermark, start: string | null): Promise<string | null> {
  const { source, reading, columns, type, warn } = watermark;
  if (!isTemporal(type)) return source.highest(reading, columns, start);
  const highest = await source.highest(reading, columns, start).catch(beyondCalendar);
  // Read second, so that a row written meanwhile does not seem to be from the future.
  const now = await present(watermark, type);
  const isFuture = (time: string | null): boolean => time !== null && watermarkTicks(time) > watermarkTicks(now);
  if (isFuture(start)) {
    warn(`${START_KEY} ${start} is ahead of the source's clock, so rows written now are not copied. Set it back.`);
  }
  if (highest !== undefined && !isFuture(highest)) return highest;
  const due = await source.highest(reading, columns, start, now);
  const waiting = await source.countAbove(reading, columns, now);
  if (waiting > 0) {
    const zone =
      source.timeZone && type.kind !== "instant"
        ? `, or check that the connection's timeZone is ${source.timeZone}`
        : "";
    warn(
      `${counted(waiting, "row")} dated after ${now} will wait for the source's clock. Correct the date if it is wrong${zone}.`,
    );
  }
  return due;
}

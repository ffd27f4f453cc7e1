import { ValueError } from "./errors";
import { type Moment, parseMoment } from "./moments";

const YEAR_FIRST = /^(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?!\d)/;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(?!\d)/;
const YEAR_LAST = /^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})(?!\d)/;
const TWELVE_HOUR = /^ (0?[1-9]|1[0-2])(:[\d:.]+) ?([AP])M$/i;

function isoDate(year: string, month: string, day: string): string {
  return `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
}

function monthAndDay(first: string, second: string, year: string): string {
  const [monthFirst, dayFirst] = [isoDate(year, first, second), isoDate(year, second, first)];
  if (Number(first) > 12) return dayFirst;
  if (Number(second) > 12 || monthFirst === dayFirst) return monthFirst;
  throw new ValueError(`is ambiguous: write ${monthFirst} or ${dayFirst}`);
}

/** Reads a date and time as a person types it. A date that could be day-first or month-first is refused. */
export function parseTypedMoment(typed: string): Moment {
  const text = typed.trim().replace(/\s+/g, " ");
  const yearFirst = YEAR_FIRST.exec(text) ?? COMPACT.exec(text);
  const [date, a = "", b = "", c = ""] = yearFirst ?? YEAR_LAST.exec(text) ?? [];
  if (date === undefined) throw new ValueError("is not a date: write it as 2024-06-01 or 2024-06-01T03:00:00");
  const time = text
    .slice(date.length)
    .replace(/^T(\d\d)(\d\d)(\d\d)/i, "T$1:$2:$3")
    .replace(TWELVE_HOUR, (_, hour, rest, half) => ` ${(Number(hour) % 12) + (/p/i.test(half) ? 12 : 0)}${rest}`);
  return parseMoment((yearFirst ? isoDate(a, b, c) : monthAndDay(a, b, c)) + time);
}

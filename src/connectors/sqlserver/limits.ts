import { isAscii } from "node:buffer";
import iconv from "iconv-lite";
import type { ColumnData } from "../../model/batches";
import { viewOf } from "../../model/buffers";
import type { ColumnType } from "../../model/columns";
import { ValueError } from "../../model/errors";
import { everyRow, offsetsOf, Strings, Ticks } from "../tables/values";

/** Gives the test of whether a row's value fits. */
type Limit = (values: ColumnData) => (row: number) => boolean;

const dayOf = (date: string): number => Date.parse(date) / 86_400_000;
const FIRST_DATETIME = dayOf("1753-01-01");
const FIRST_SMALLDATETIME = dayOf("1900-01-01");
const LAST_SMALLDATETIME = dayOf("2079-06-06");
/** A datetime counts in 1/300 s, so within each 1/100 s it has three values. */
const DATETIME_TICKS = [0, 30_000, 70_000];

/** Whether a decimal's digits, as an integer, need no more than so many 32-bit words. */
function withinWords(count: number): Limit {
  return (values) => {
    const view = viewOf(values.values);
    return (row) => {
      const sign = view.getInt32(row * 16 + count * 4 - 4, true) >> 31;
      for (let index = count; index < 4; index++) if (view.getInt32(row * 16 + index * 4, true) !== sign) return false;
      return true;
    };
  };
}

const finite: Limit =
  ({ values }) =>
  (row) =>
    Number.isFinite(values[row]);

/** What a type cannot hold, beyond what the type model says of it. */
const LIMITS: Record<string, Limit> = {
  real: finite,
  float: finite,
  money: withinWords(2),
  smallmoney: withinWords(1),
  datetime(values) {
    const ticks = new Ticks(values);
    return (row) => ticks.day(row) >= FIRST_DATETIME && DATETIME_TICKS.includes(ticks.sinceMidnight(row) % 100_000);
  },
  smalldatetime(values) {
    const ticks = new Ticks(values);
    return (row) =>
      ticks.day(row) >= FIRST_SMALLDATETIME &&
      ticks.day(row) <= LAST_SMALLDATETIME &&
      ticks.sinceMidnight(row) % 60e7 === 0;
  },
  datetimeoffset(values) {
    const offsets = offsetsOf(values);
    return (row) => Math.abs(offsets[row] as number) <= 14 * 60;
  },
};

/** Undefined if a character is outside the code page, and would be stored as `?` or as its nearest look-alike. */
function sizeInCodePage(text: string, codePage: number): number | undefined {
  const encoding = `cp${codePage}`;
  const bytes = iconv.encode(text, encoding);
  // U+FFFD would pass for the code page's unassigned bytes, which are read as that.
  const isKept = !text.includes("\uFFFD") && iconv.decode(bytes, encoding, { stripBOM: false }) === text;
  return isKept ? bytes.length : undefined;
}

/** No text is longer in a code page than in UTF-8, and one trial of the whole column clears most of its values. */
function withinCodePage(codePage: number, longest: number): Limit {
  return (values) => {
    const strings = new Strings(values);
    const all = strings.all();
    const allKept = isAscii(all) || sizeInCodePage(all.toString(), codePage) !== undefined;
    return (row) => {
      if ((allKept && strings.size(row) <= longest) || !values.getValid(row)) return true;
      const size = sizeInCodePage(strings.text(row), codePage);
      if (size === undefined)
        throw new ValueError(`has a character outside code page ${codePage}. Make the column nvarchar`);
      return size <= longest;
    };
  };
}

const UTF_8 = 65_001;

function limitOf(name: string, type: ColumnType, codePage: number | null): Limit | undefined {
  if (type.kind !== "text" && type.kind !== "binary") return LIMITS[name];
  const longest = type.length || Infinity;
  const isUtf16 = type.kind === "text" && (!codePage || name.startsWith("n"));
  if (type.kind === "text" && codePage && codePage !== UTF_8 && !isUtf16) return withinCodePage(codePage, longest);
  return (values) => {
    const strings = new Strings(values);
    // A shorter value would be padded with zeros.
    if (name === "binary") return (row) => strings.size(row) === longest;
    return (row) => strings.size(row) <= longest || (isUtf16 && strings.characters(row, 2) <= longest);
  };
}

/** The test of whether a column of the named type would keep all of these values as they are. */
export function fitTest(name: string, type: ColumnType, codePage: number | null): (values: ColumnData) => boolean {
  const limit = limitOf(name, type, codePage);
  return (values) => !limit || everyRow(values, limit(values));
}

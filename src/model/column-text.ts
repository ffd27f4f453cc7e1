import type { Data } from "apache-arrow";
import { bitAt, contentBytes, divideWords, ticksOf, viewOf, WORD } from "./buffers";
import { formatFloat } from "./cell-text";
import type { ColumnType } from "./columns";
import { TICK_DIGITS } from "./moments";

// The text forms of `formatCell`, written straight from a column's buffers.

/** Writes a row's value, which is not NULL, and gives where it ends. */
export type TextWriter = (row: number, at: number) => number;

/** The types whose text is not the value itself. */
export type SpeltType = Exclude<ColumnType, { kind: "text" | "uuid" }>;

/** That of a decimal: 39 digits, a point and a sign. */
const LONGEST_FIXED_TEXT = 41;
const [ZERO, MINUS, PLUS, POINT, COLON, SPACE] = [48, 45, 43, 46, 58, 32];
const HEX_DIGITS = Buffer.from("0123456789ABCDEF");
const [TICKS_PER_SECOND, SECONDS_PER_DAY] = [1e7, 86_400];
const HIGH_WORD_OF_DOUBLE = 2 ** 20;
const [CHUNK, CHUNK_DIGITS] = [1e6, 6];

/** How much the texts of all a column's rows may take. */
export function textRoom(type: SpeltType, data: Data): number {
  return type.kind === "binary" ? 2 * (data.length + contentBytes(data)) : data.length * LONGEST_FIXED_TEXT;
}

export function writeAscii(text: string, out: Buffer, at: number): number {
  for (let index = 0; index < text.length; index++) out[at + index] = text.charCodeAt(index);
  return at + text.length;
}

/** The last `count` digits of a number below 2^31. */
function writeDigits(value: number, count: number, out: Buffer, at: number): number {
  for (let place = at + count - 1, rest = value | 0; place >= at; place--) {
    const tens = (rest / 10) | 0;
    out[place] = ZERO + rest - tens * 10;
    rest = tens;
  }
  return at + count;
}

function writePair(separator: number, value: number, out: Buffer, at: number): number {
  const tens = (value / 10) | 0;
  out[at] = separator;
  out[at + 1] = ZERO + tens;
  out[at + 2] = ZERO + value - tens * 10;
  return at + 3;
}

const magnitude = new Int32Array(5);
const digits = Buffer.alloc(8 * CHUNK_DIGITS);

/** Writes the end of `digits`, from `start` on, as a number over 10^scale. */
function writeScaled(start: number, scale: number, out: Buffer, outStart: number): number {
  const point = digits.length - scale;
  let first = start;
  let at = outStart;
  while (first >= point) digits[--first] = ZERO;
  while (first < point - 1 && digits[first] === ZERO) first++;
  for (; first < digits.length; first++) {
    if (first === point) out[at++] = POINT;
    out[at++] = digits[first] as number;
  }
  return at;
}

/** A whole number that a double holds exactly, over 10^scale. */
function writeNumber(value: number, scale: number, out: Buffer, at: number): number {
  let first = digits.length;
  for (let rest = Math.abs(value); rest > 0; ) {
    const above = Math.floor(rest / CHUNK);
    first -= CHUNK_DIGITS;
    writeDigits(rest - above * CHUNK, CHUNK_DIGITS, digits, first);
    rest = above;
  }
  if (value < 0) out[at] = MINUS;
  return writeScaled(first, scale, out, value < 0 ? at + 1 : at);
}

/** The same for a signed number of so many words. */
function writeWords(view: DataView, start: number, words: number, scale: number, out: Buffer, at: number): number {
  const sign = view.getInt8(start + words * 4 - 1) >> 7;
  for (let word = 0, carry = -sign; word < words; word++) {
    magnitude[word] = (view.getInt32(start + word * 4, true) ^ sign) + carry;
    if (magnitude[word] !== 0) carry = 0;
  }
  // The word above keeps the number from counting as negative.
  magnitude[words] = 0;
  let first = digits.length;
  for (let used = words; used > 0; ) {
    first -= CHUNK_DIGITS;
    writeDigits(divideWords(magnitude, used + 1, CHUNK), CHUNK_DIGITS, digits, first);
    while (used > 0 && magnitude[used - 1] === 0) used--;
  }
  if (sign < 0) out[at] = MINUS;
  return writeScaled(first, scale, out, at - sign);
}

function wideNumbers({ values }: Data, words: number, scale: number, out: Buffer): TextWriter {
  const view = viewOf(values);
  return (row, at) => {
    const start = row * words * 4;
    const high = view.getInt32(start + 4, true);
    let fitsDouble = Math.abs(high) < HIGH_WORD_OF_DOUBLE;
    for (let word = 2; word < words; word++) fitsDouble &&= view.getInt32(start + word * 4, true) === high >> 31;
    if (!fitsDouble) return writeWords(view, start, words, scale, out, at);
    return writeNumber(high * WORD + view.getUint32(start, true), scale, out, at);
  };
}

/** Counts in 400-year eras from 1 March of the year 0, so that a leap day ends its year. */
function writeDate(day: number, out: Buffer, at: number): number {
  const days = (day + 719_468) | 0;
  const era = (days / 146_097) | 0;
  const ofEra = days - era * 146_097;
  const years = ((ofEra - ((ofEra / 1_460) | 0) + ((ofEra / 36_524) | 0) - ((ofEra / 146_096) | 0)) / 365) | 0;
  const ofYear = ofEra - (365 * years + (years >> 2) - ((years / 100) | 0));
  const months = ((5 * ofYear + 2) / 153) | 0;
  writeDigits(era * 400 + years + (months < 10 ? 0 : 1), 4, out, at);
  writePair(MINUS, months < 10 ? months + 3 : months - 9, out, at + 4);
  return writePair(MINUS, ofYear - (((153 * months + 2) / 5) | 0) + 1, out, at + 7);
}

function writeOffset(minutes: number, out: Buffer, at: number): number {
  const distance = Math.abs(minutes);
  writePair(minutes < 0 ? MINUS : PLUS, (distance / 60) | 0, out, at);
  return writePair(COLON, distance % 60, out, at + 3);
}

function times(type: Extract<ColumnType, { digits: number }>, data: Data, out: Buffer): TextWriter {
  const [ticks, hasDate, shown] = [ticksOf(data), type.kind !== "time", type.digits];
  const offsets: Int16Array | undefined = data.children[1]?.values;
  const unit = 10 ** (TICK_DIGITS - shown);
  const [wordSeconds, wordTicks] = [Math.floor(WORD / TICKS_PER_SECOND), WORD % TICKS_PER_SECOND];
  return (row, start) => {
    // With the high word's whole seconds taken out, the rest is exact in a double.
    const high = ticks.getInt32(row * 8 + 4, true);
    const rest = high * wordTicks + ticks.getUint32(row * 8, true);
    const restSeconds = Math.floor(rest / TICKS_PER_SECOND);
    const offset = offsets ? (offsets[row] as number) : 0;
    const seconds = high * wordSeconds + restSeconds + offset * 60;
    const day = Math.floor(seconds / SECONDS_PER_DAY);
    const ofDay = (seconds - day * SECONDS_PER_DAY) | 0;
    let at = start;
    if (hasDate) {
      at = writeDate(day, out, at);
      out[at++] = SPACE;
    }
    at = writeDigits((ofDay / 3_600) | 0, 2, out, at);
    at = writePair(COLON, ((ofDay / 60) | 0) % 60, out, at);
    at = writePair(COLON, ofDay % 60, out, at);
    if (shown > 0) {
      out[at] = POINT;
      at = writeDigits((rest - restSeconds * TICKS_PER_SECOND) / unit, shown, out, at + 1);
    }
    return offsets ? writeOffset(offset, out, at) : at;
  };
}

function hexadecimal(data: Data, out: Buffer): TextWriter {
  const [values, offsets] = [data.values as Uint8Array, data.valueOffsets as Int32Array];
  return (row, start) => {
    let at = writeAscii("0x", out, start);
    for (let from = offsets[row] as number, end = offsets[row + 1] as number; from < end; from++) {
      const byte = values[from] as number;
      out[at++] = HEX_DIGITS[byte >> 4] as number;
      out[at++] = HEX_DIGITS[byte & 15] as number;
    }
    return at;
  };
}

export function textWriter(type: SpeltType, data: Data, out: Buffer): TextWriter {
  const { values } = data;
  switch (type.kind) {
    case "boolean":
      return (row, at) => writeAscii(bitAt(values, row) ? "true" : "false", out, at);
    case "integer":
      if (type.bits === 64) return wideNumbers(data, 2, 0, out);
      return (row, at) => writeNumber(values[row], 0, out, at);
    case "float":
      return (row, at) => writeAscii(formatFloat(values[row], type.bits), out, at);
    case "decimal":
      return wideNumbers(data, 4, type.scale, out);
    case "binary":
      return hexadecimal(data, out);
    case "date":
      return (row, at) => writeDate(values[row], out, at);
    case "time":
    case "datetime":
    case "instant":
      return times(type, data, out);
  }
}

import type { ColumnType } from "../../model/columns";
import { ValueError } from "../../model/errors";
import { negateInt128, setInt64, setTicks } from "../../model/filling";
import { DAY_OF_YEAR_ONE, TICK_DIGITS } from "../../model/moments";
import type { ColumnBuffers } from "../../model/packing";
import type { WireColumn } from "../sql/wire-rows";
import { booleans, floats, unchanged, uuids } from "../sql/wire-values";
import type { Metadata } from "./row-tokens";
import { fromCodePage, fromUtf16 } from "./text-decoders";

// The layouts are those of [MS-TDS] 2.2.5.5.1, all little-endian.

const DAY_OF_1900 = -25_567;
const DATE_BYTES = 3;
const OFFSET_BYTES = 2;

/** The lengths that a type's values may have. An integer or a float may be shorter than its column. */
function lengthsOf(type: ColumnType, name: string): number[] | undefined {
  switch (type.kind) {
    case "boolean":
      return [1];
    case "integer":
      return [1, 2, 4, 8].filter((length) => length * 8 <= type.bits);
    case "float":
      return [4, type.bits / 8];
    case "decimal":
      return name.includes("Money") ? [4, 8] : [5, 9, 13, 17];
    case "uuid":
      return [16];
    case "date":
      return [3];
    case "time":
      return [3, 4, 5];
    case "datetime":
      return name === "DateTime2" ? [6, 7, 8] : [4, 8];
    case "instant":
      return [8, 9, 10];
    default:
      return undefined;
  }
}

function requireLengths({ rows, lengths }: WireColumn, allowed: number[]): void {
  const mask = allowed.reduce((mask, length) => mask | (1 << length), 1);
  for (let row = 0; row < rows; row++) {
    const length = lengths[row] as number;
    if (length > 31 || (mask & (1 << length)) === 0) throw new ValueError("the server sent with a wrong length");
  }
}

/** Only tinyint is unsigned. */
function smallInteger(view: DataView, at: number, length: number): number {
  if (length === 4) return view.getInt32(at, true);
  return length === 2 ? view.getInt16(at, true) : view.getUint8(at);
}

function smallIntegers({ view, rows, starts, lengths }: WireColumn, bits: number): ColumnBuffers {
  const data = bits === 32 ? new Int32Array(rows) : bits === 16 ? new Int16Array(rows) : new Uint8Array(rows);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at >= 0) data[row] = smallInteger(view, at, lengths[row] as number);
  }
  return { data };
}

function bigIntegers({ view, rows, starts, lengths }: WireColumn): ColumnBuffers {
  const data = new Int32Array(rows * 2);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (lengths[row] === 8) {
      data[row * 2] = view.getInt32(at, true);
      data[row * 2 + 1] = view.getInt32(at + 4, true);
    } else if (at >= 0) setInt64(data, row, 0, smallInteger(view, at, lengths[row] as number));
  }
  return { data };
}

/** A sign, which is 1 for plus, and as many words as the value needs. */
function decimals({ view, rows, starts, lengths }: WireColumn): ColumnBuffers {
  const data = new Int32Array(rows * 4);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at < 0) continue;
    const words = (lengths[row] as number) >> 2;
    for (let word = 0; word < words; word++) data[row * 4 + word] = view.getInt32(at + 1 + word * 4, true);
    if (view.getUint8(at) !== 1) negateInt128(data, row);
  }
  return { data };
}

/** Of two words, the high one comes first. */
function money({ view, rows, starts, lengths }: WireColumn): ColumnBuffers {
  const data = new Int32Array(rows * 4);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at < 0) continue;
    const first = view.getInt32(at, true);
    const sign = first >> 31;
    data[row * 4] = lengths[row] === 8 ? view.getInt32(at + 4, true) : first;
    data[row * 4 + 1] = lengths[row] === 8 ? first : sign;
    data[row * 4 + 2] = sign;
    data[row * 4 + 3] = sign;
  }
  return { data };
}

/** A datetime counts in 1/300 s. Like the server, this shows it as the nearest millisecond. A smalldatetime counts minutes. */
function oldDatetimes({ view, rows, starts, lengths }: WireColumn): ColumnBuffers {
  const data = new Int32Array(rows * 2);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at < 0) continue;
    const isSmall = lengths[row] === 4;
    const day = isSmall ? view.getUint16(at, true) : view.getInt32(at, true);
    const milliseconds = isSmall
      ? view.getUint16(at + 2, true) * 60_000
      : Math.round((view.getUint32(at + 4, true) * 10) / 3);
    setTicks(data, row, DAY_OF_1900 + day, milliseconds * 10_000);
  }
  return { data };
}

/** Of three to five bytes. */
function unsigned(view: DataView, at: number, length: number): number {
  const low = view.getUint16(at, true) | (view.getUint8(at + 2) << 16);
  if (length === 3) return low;
  return low + (length === 4 ? view.getUint8(at + 3) : view.getUint16(at + 3, true)) * 2 ** 24;
}

function dates({ view, rows, starts }: WireColumn): ColumnBuffers {
  const data = new Int32Array(rows);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at >= 0) data[row] = DAY_OF_YEAR_ONE + unsigned(view, at, DATE_BYTES);
  }
  return { data };
}

/** A time in units of its last digit, then so many bytes: none, a date, or a date and an offset. With an offset it is UTC. */
function times({ view, rows, starts, lengths }: WireColumn, digits: number, following: number): ColumnBuffers {
  const data = new Int32Array(rows * 2);
  const offsetMinutes = following > DATE_BYTES ? new Int16Array(rows) : undefined;
  const ticksPerUnit = 10 ** (TICK_DIGITS - digits);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at < 0) continue;
    const length = (lengths[row] as number) - following;
    const day = following === 0 ? 0 : DAY_OF_YEAR_ONE + unsigned(view, at + length, DATE_BYTES);
    setTicks(data, row, day, unsigned(view, at, length) * ticksPerUnit);
    if (offsetMinutes) offsetMinutes[row] = view.getInt16(at + length + DATE_BYTES, true);
  }
  return { data, offsetMinutes };
}

export function decode(column: WireColumn, type: ColumnType, { type: { name }, collation }: Metadata): ColumnBuffers {
  const lengths = lengthsOf(type, name);
  if (lengths) requireLengths(column, lengths);
  switch (type.kind) {
    case "boolean":
      return booleans(column);
    case "integer":
      return type.bits === 64 ? bigIntegers(column) : smallIntegers(column, type.bits);
    case "float":
      return floats(column, type.bits, true);
    case "decimal":
      return name.includes("Money") ? money(column) : decimals(column);
    case "text":
      return name.startsWith("N") || name === "Xml" ? fromUtf16(column) : fromCodePage(column, collation?.codepage);
    case "binary":
      return unchanged(column);
    case "uuid":
      return uuids(column, true);
    case "date":
      return dates(column);
    case "time":
      return times(column, type.digits, 0);
    case "datetime":
      return name === "DateTime2" ? times(column, type.digits, DATE_BYTES) : oldDatetimes(column);
    case "instant":
      return times(column, type.digits, DATE_BYTES + OFFSET_BYTES);
  }
}

import type { Data } from "apache-arrow";
import {
  bitAt,
  bytesOf,
  contentBytes,
  copyBytes,
  isNull,
  ticksOf,
  validityOf,
  viewOf,
  WORD,
} from "../../model/buffers";
import type { ColumnType } from "../../model/columns";

// Parquet's PLAIN encoding: the values that are not NULL, one after another. Bounds and dictionaries are made from it.

export const TICKS_PER_MICROSECOND = 10;
export const LENGTH_BYTES = 4;
const DECIMAL_BYTES = 16;

/** Writes a value for every row, NULL or not. */
type Fill = (data: Data, out: DataView, at: number, width: number) => void;

const asTheyAre: Fill = ({ values, length }, out, at, width) => {
  bytesOf(out, at, length * width).set(bytesOf(values, 0, length * width));
};

const booleans: Fill = ({ values, length }, out, at) => {
  for (let row = 0; row < length; row++) out.setUint8(at + row, bitAt(values, row));
};

const smallIntegers: Fill = ({ values, length }, out, at) => {
  for (let row = 0; row < length; row++) out.setInt32(at + row * 4, values[row], true);
};

/** Times become microseconds, which every reader opens. They round down. */
const microseconds: Fill = (data, out, at) => {
  const ticks = ticksOf(data);
  for (let from = 0, end = data.length * 8; from < end; from += 8) {
    const high = ticks.getInt32(from + 4, true);
    const quotient = Math.floor(high / TICKS_PER_MICROSECOND);
    const rest = (high - quotient * TICKS_PER_MICROSECOND) * WORD + ticks.getUint32(from, true);
    out.setUint32(at + from, rest / TICKS_PER_MICROSECOND, true);
    out.setInt32(at + from + 4, quotient, true);
  }
};

const shortDecimals: Fill = ({ values, length }, out, at, width) => {
  const from = viewOf(values);
  for (let row = 0; row < length; row++) copyBytes(from, row * DECIMAL_BYTES, width, out, at + row * width);
};

/** These are big-endian, and at least nine bytes long. */
const longDecimals: Fill = ({ values, length }, out, at, width) => {
  const from = viewOf(values);
  for (let row = 0; row < length; row++) {
    const first = at + row * width;
    const top = row * DECIMAL_BYTES + width - 4;
    for (let done = 0; done < width - 4; done += 4) out.setInt32(first + done, from.getInt32(top - done, true));
    out.setInt32(first + width - 4, from.getInt32(row * DECIMAL_BYTES, true));
  }
};

function fillOf(type: ColumnType, width: number): Fill {
  if (type.kind === "boolean") return booleans;
  if (type.kind === "decimal") return width > 8 ? longDecimals : shortDecimals;
  if (type.kind === "integer" && type.bits < 32) return smallIntegers;
  return "digits" in type ? microseconds : asTheyAre;
}

function closeGaps(validity: Uint8Array, rows: number, width: number, out: DataView, start: number): number {
  let at = start;
  for (let row = 0, from = start; row < rows; row++, from += width) {
    if (bitAt(validity, row) === 0) continue;
    if (at < from) copyBytes(out, from, width, out, at);
    at += width;
  }
  return at;
}

function writeWithLengths(data: Data, out: DataView, start: number): number {
  const [from, validity, offsets] = [viewOf(data.values), validityOf(data), data.valueOffsets as Int32Array];
  let at = start;
  for (let row = 0, rows = data.length; row < rows; row++) {
    if (isNull(validity, row)) continue;
    const first = offsets[row] as number;
    const length = (offsets[row + 1] as number) - first;
    out.setInt32(at, length, true);
    copyBytes(from, first, length, out, at + LENGTH_BYTES);
    at += LENGTH_BYTES + length;
  }
  return at;
}

/** How much `writePlain` may touch. */
export function plainRoom(width: number, data: Data): number {
  return width === 0 ? data.length * LENGTH_BYTES + contentBytes(data) : data.length * width;
}

/** Gives where the values end. */
export function writePlain(type: ColumnType, width: number, data: Data, out: DataView, at: number): number {
  if (data.nullCount === data.length) return at;
  if (width === 0) return writeWithLengths(data, out, at);
  fillOf(type, width)(data, out, at, width);
  const validity = validityOf(data);
  return validity ? closeGaps(validity, data.length, width, out, at) : at + data.length * width;
}

/** Turns a byte for each boolean into a bit, in place. Gives how many bytes they then take. */
export function packBooleans(values: Uint8Array): number {
  for (let index = 0, byte = 0; index < values.length; index++) {
    byte = (index & 7 ? byte : 0) | ((values[index] as number) << (index & 7));
    values[index >> 3] = byte;
  }
  return Math.ceil(values.length / 8);
}

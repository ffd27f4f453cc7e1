import type { Cell, ColumnType, Instant } from "./columns";
import { ValueError } from "./errors";
import { setBit } from "./filling";

// Buffers are filled directly: Arrow's builders take dates as milliseconds, and are several times slower.

export interface ColumnShape {
  length: number;
  nullCount: number;
  /** A bit is set for each row that has a value. */
  nullBitmap: Uint8Array;
}

/** A column's values as Arrow lays them out. Integers of 64 and 128 bits may be given as words of 32. */
export interface ColumnBuffers {
  data: ArrayBufferView;
  /** For text and bytes. */
  valueOffsets?: Int32Array;
  /** For instants, whose `data` is their ticks. */
  offsetMinutes?: Int16Array;
}

export const HALF_A_PAIR = "is not valid Unicode: it has half of a surrogate pair";
const INTEGERS = { 8: Uint8Array, 16: Int16Array, 32: Int32Array, 64: BigInt64Array };

function offsetsOf<Value>(values: (Value | null)[], lengthOf: (value: Value) => number): Int32Array {
  const offsets = new Int32Array(values.length + 1);
  let end = 0;
  values.forEach((value, row) => {
    if (value !== null) end += lengthOf(value);
    offsets[row + 1] = end;
  });
  return offsets;
}

function utf8Length(text: string): number {
  if (!text.isWellFormed()) throw new ValueError(HALF_A_PAIR);
  return Buffer.byteLength(text);
}

/** One call encodes them all, since a call costs more than a short text does. */
function packTexts(texts: (string | null)[]): ColumnBuffers {
  const all = texts.join("");
  const data = Buffer.from(all);
  return { data, valueOffsets: offsetsOf(texts, data.length === all.length ? (text) => text.length : utf8Length) };
}

function packDecimals(cells: (bigint | null)[]): BigInt64Array {
  const halves = new BigInt64Array(cells.length * 2);
  cells.forEach((cell, row) => {
    if (cell === null) return;
    halves[row * 2] = cell;
    halves[row * 2 + 1] = cell >> 64n;
  });
  return halves;
}

function packBits(cells: (Cell | null)[], unset: false | null): Uint8Array {
  const bits = new Uint8Array(Math.ceil(cells.length / 8));
  for (let row = 0; row < cells.length; row++) if (cells[row] !== null && cells[row] !== unset) setBit(bits, row);
  return bits;
}

function packNumbers<Numbers extends ArrayBufferView>(
  kind: new (length: number) => Numbers,
  cells: unknown[],
): Numbers {
  const data = new kind(cells.length);
  for (let row = 0; row < cells.length; row++)
    if (cells[row] !== null) (data as unknown as unknown[])[row] = cells[row];
  return data;
}

function packValues(type: ColumnType, cells: (Cell | null)[]): ColumnBuffers {
  switch (type.kind) {
    case "boolean":
      return { data: packBits(cells, false) };
    case "integer":
      return { data: packNumbers<ArrayBufferView>(INTEGERS[type.bits], cells) };
    case "float":
      return { data: packNumbers<ArrayBufferView>(type.bits === 32 ? Float32Array : Float64Array, cells) };
    case "decimal":
      return { data: packDecimals(cells as (bigint | null)[]) };
    case "text":
    case "uuid":
      return packTexts(cells as (string | null)[]);
    case "binary": {
      const values = cells as (Uint8Array | null)[];
      const data = Buffer.concat(values.filter((value) => value !== null));
      return { data, valueOffsets: offsetsOf(values, (value) => value.length) };
    }
    case "date":
      return { data: packNumbers(Int32Array, cells) };
    case "time":
    case "datetime":
      return { data: packNumbers(BigInt64Array, cells) };
    case "instant": {
      const part = (name: keyof Instant): unknown[] => cells.map((cell) => cell && (cell as Instant)[name]);
      return {
        data: packNumbers(BigInt64Array, part("ticks")),
        offsetMinutes: packNumbers(Int16Array, part("offsetMinutes")),
      };
    }
  }
}

/** Cells as a column's buffers. They are plain data, so a process that has not loaded Arrow can make them. */
export function packCells(type: ColumnType, cells: (Cell | null)[]): [ColumnShape, ColumnBuffers] {
  const nullCount = cells.reduce((count: number, cell) => count + Number(cell === null), 0);
  return [{ length: cells.length, nullCount, nullBitmap: packBits(cells, null) }, packValues(type, cells)];
}

import { isAscii, isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { viewOf } from "../../model/buffers";
import { ValueError } from "../../model/errors";
import { type ColumnBuffers, HALF_A_PAIR } from "../../model/packing";
import type { WireColumn } from "../sql/wire-rows";
import { unchanged } from "../sql/wire-values";

const UTF8 = "utf-8";
const DOUBLE_BYTE = ["CP932", "CP936", "CP949", "CP950"];
/** What one byte of a code page, or one unit of UTF-16, can become. */
const MOST_UTF8_BYTES = 3;
const LARGEST_OFFSET = 2 ** 31 - 1;

/** Writes a character below U+10000, and returns where it ends. */
function writeUnit(target: DataView, at: number, unit: number): number {
  if (unit < 0x80) {
    target.setUint8(at, unit);
    return at + 1;
  }
  if (unit < 0x800) {
    target.setUint16(at, 0xc080 | ((unit >> 6) << 8) | (unit & 0x3f));
    return at + 2;
  }
  target.setUint8(at, 0xe0 | (unit >> 12));
  target.setUint16(at + 1, 0x8080 | ((unit << 2) & 0x3f00) | (unit & 0x3f));
  return at + 3;
}

/** Converts one value, from `start` to `stop`, and returns where it ends in the target. */
type Convert = (start: number, stop: number, target: DataView, end: number) => number;

function converted({ rows, starts, lengths }: WireColumn, units: number, convert: Convert): ColumnBuffers {
  // The pages that stay unused are never touched, and so take no memory.
  const data = Buffer.allocUnsafe(Math.ceil(units) * MOST_UTF8_BYTES);
  const target = viewOf(data);
  const valueOffsets = new Int32Array(rows + 1);
  let end = 0;
  for (let row = 0; row < rows; row++) {
    const start = starts[row] as number;
    const length = lengths[row] as number;
    if (length > 0) end = convert(start, start + length, target, end);
    valueOffsets[row + 1] = end;
  }
  if (end > LARGEST_OFFSET) throw new ValueError("is larger than 2 GB as UTF-8");
  return { data: data.subarray(0, end), valueOffsets };
}

function convertUtf16(view: DataView, start: number, stop: number, target: DataView, end: number): number {
  if ((stop - start) % 2 !== 0) throw new ValueError("is not valid Unicode: it ends in half a character");
  let to = end;
  for (let at = start; at < stop; ) {
    if (at + 8 <= stop) {
      // Four characters of ASCII at once.
      const first = view.getInt32(at, true);
      const second = view.getInt32(at + 4, true);
      if (((first | second) & 0xff80ff80) === 0) {
        target.setInt32(to, ((first | (first >> 8)) & 0xffff) | ((second | (second >> 8)) << 16), true);
        at += 8;
        to += 4;
        continue;
      }
    }
    const unit = view.getUint16(at, true);
    at += 2;
    if ((unit & 0xf800) !== 0xd800) {
      to = writeUnit(target, to, unit);
      continue;
    }
    const low = at < stop ? view.getUint16(at, true) : 0;
    if (unit >= 0xdc00 || (low & 0xfc00) !== 0xdc00) throw new ValueError(HALF_A_PAIR);
    const point = 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff);
    const bits = ((point >> 18) << 24) | ((point << 4) & 0x3f0000) | ((point << 2) & 0x3f00) | (point & 0x3f);
    target.setInt32(to, 0xf0808080 | bits);
    at += 2;
    to += 4;
  }
  return to;
}

export function fromUtf16(column: WireColumn): ColumnBuffers {
  const { view, totalLength } = column;
  return converted(column, totalLength / 2, (start, stop, target, end) => convertUtf16(view, start, stop, target, end));
}

const characters = new Map<string, Uint16Array>();

function fromSingleBytes(column: WireColumn, codePage: string): ColumnBuffers {
  const units =
    characters.get(codePage) ??
    Uint16Array.from({ length: 256 }, (_, byte) => iconv.decode(Buffer.of(byte), codePage).charCodeAt(0));
  characters.set(codePage, units);
  const { bytes, totalLength } = column;
  return converted(column, totalLength, (start, stop, target, end) => {
    let to = end;
    for (let at = start; at < stop; at++) to = writeUnit(target, to, units[bytes[at] as number] as number);
    return to;
  });
}

/** Bytes that are valid together may still be split between two values. */
function eachIsUtf8({ data, valueOffsets }: ReturnType<typeof unchanged>): boolean {
  return isUtf8(data) && valueOffsets.every((start) => start === data.length || (data[start] as number) >> 6 !== 0b10);
}

/** Bytes that are not valid in the code page become U+FFFD. A collation that the driver does not know counts as UTF-8. */
export function fromCodePage(column: WireColumn, codePage = UTF8): ColumnBuffers {
  const plain = unchanged(column);
  if (isAscii(plain.data) || (codePage === UTF8 && eachIsUtf8(plain))) return plain;
  if (codePage !== UTF8 && !DOUBLE_BYTE.includes(codePage)) return fromSingleBytes(column, codePage);
  return converted(column, column.totalLength, (start, stop, target, end) => {
    const text = iconv.decode(column.bytes.subarray(start, stop), codePage, { stripBOM: false });
    return end + Buffer.from(target.buffer, target.byteOffset + end, target.byteLength - end).write(text);
  });
}

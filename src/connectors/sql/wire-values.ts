import { copyBytes, viewOf } from "../../model/buffers";
import { setBit } from "../../model/filling";
import type { ColumnBuffers } from "../../model/packing";
import { CHUNK_BYTES } from "./reader";
import type { WireColumn } from "./wire-rows";

// Decoders for the types that servers send alike.

export function booleans({ bytes, rows, starts }: WireColumn): ColumnBuffers {
  const data = new Uint8Array(Math.ceil(rows / 8));
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at >= 0 && bytes[at] !== 0) setBit(data, row);
  }
  return { data };
}

export function floats(
  { view, rows, starts, lengths }: WireColumn,
  bits: number,
  littleEndian: boolean,
): ColumnBuffers {
  const data = bits === 32 ? new Float32Array(rows) : new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at < 0) continue;
    const value = lengths[row] === 4 ? view.getFloat32(at, littleEndian) : view.getFloat64(at, littleEndian);
    // A NaN has many bit patterns, which must not make equal rows differ.
    data[row] = Number.isNaN(value) ? Number.NaN : value;
  }
  return { data };
}

/** The values as they are. */
export function unchanged(column: WireColumn): { data: Buffer; valueOffsets: Int32Array } {
  const { bytes, view, rows, starts, lengths, totalLength } = column;
  const valueOffsets = new Int32Array(rows + 1);
  // A large value mostly has a chunk to itself, and then needs no second copy. So large a buffer is not used again.
  if (rows === 1 && totalLength > CHUNK_BYTES * 2) {
    valueOffsets[1] = totalLength;
    return { data: bytes.subarray(starts[0], (starts[0] as number) + totalLength), valueOffsets };
  }
  const data = Buffer.allocUnsafe(totalLength);
  const target = viewOf(data);
  for (let row = 0, end = 0; row < rows; row++) {
    const length = lengths[row] as number;
    copyBytes(view, starts[row] as number, length, target, end);
    end += length;
    valueOffsets[row + 1] = end;
  }
  return { data, valueOffsets };
}

const UUID_LENGTH = 36;

/** The four hexadecimal digits of 16 bits, as the bytes of one word. */
function hex(bits: number): number {
  const digits = ((bits << 12) & 0x0f000000) | ((bits << 8) & 0x0f0000) | ((bits << 4) & 0x0f00) | (bits & 0x0f);
  const letters = ((digits + 0x06060606) >> 4) & 0x01010101;
  return digits + 0x30303030 + letters * 39;
}

/** `littleEndian` holds for the first three groups only. */
export function uuids({ view, rows, starts }: WireColumn, littleEndian: boolean): ColumnBuffers {
  const data = Buffer.allocUnsafe(rows * UUID_LENGTH).fill("-");
  const target = viewOf(data);
  const valueOffsets = new Int32Array(rows + 1);
  let end = 0;
  for (let row = 0; row < rows; row++) {
    const at = starts[row] as number;
    if (at >= 0) {
      const first = view.getInt32(at, littleEndian);
      const third = view.getInt32(at + 8);
      const last = view.getInt32(at + 12);
      target.setInt32(end, hex(first >> 16));
      target.setInt32(end + 4, hex(first));
      target.setInt32(end + 9, hex(view.getUint16(at + 4, littleEndian)));
      target.setInt32(end + 14, hex(view.getUint16(at + 6, littleEndian)));
      target.setInt32(end + 19, hex(third >> 16));
      target.setInt32(end + 24, hex(third));
      target.setInt32(end + 28, hex(last >> 16));
      target.setInt32(end + 32, hex(last));
      end += UUID_LENGTH;
    }
    valueOffsets[row + 1] = end;
  }
  return { data: data.subarray(0, end), valueOffsets };
}

import { Strings, type Values, viewOf } from "./values";

export interface Wire {
  bytes: Buffer;
  view: DataView;
}

/** Writes a row's value at a position, and returns the position after it. */
export type Put = (wire: Wire, at: number, row: number) => number;

/** One column of a batch, as a server's bulk protocol takes it. */
export interface Field {
  values: Values;
  /** The most bytes that all its rows can take. */
  room: number;
  put: Put;
  nullMark: Uint8Array;
}

/** Up to this size, a loop costs less than a call into the runtime. */
const LONGEST_LOOPED = 96;
/** Streams count what they hold in chunks, so a chunk must be small even if a value is not. */
const CHUNK_BYTES = 2 ** 18;

export function bytesCopier(values: Values): Put {
  const strings = new Strings(values);
  const from = viewOf(strings.bytes);
  return ({ bytes, view }, at, row) => {
    const start = strings.start(row);
    const size = strings.size(row);
    if (size > LONGEST_LOOPED) return at + strings.bytes.copy(bytes, at, start, start + size);
    let done = 0;
    for (; done + 4 <= size; done += 4) view.setInt32(at + done, from.getInt32(start + done, true), true);
    for (; done < size; done++) bytes[at + done] = from.getUint8(start + done);
    return at + size;
  };
}

/** `places` says where, in a UUID's text, each of the 16 bytes is spelt. */
export function uuidCopier(values: Values, places: number[]): Put {
  const strings = new Strings(values);
  const digit = (at: number): number => {
    const code = strings.bytes[at] as number;
    return (code & 15) + 9 * (code >> 6);
  };
  return ({ bytes }, at, row) => {
    const start = strings.start(row);
    for (let index = 0; index < 16; index++) {
      const place = start + (places[index] as number);
      bytes[at + index] = (digit(place) << 4) | digit(place + 1);
    }
    return at + 16;
  };
}

function putMark({ bytes }: Wire, at: number, mark: Uint8Array): number {
  for (let index = 0; index < mark.length; index++) bytes[at + index] = mark[index] as number;
  return at + mark.length;
}

function encodeRows(fields: Field[], rowMark: Uint8Array): Buffer {
  const rows = fields[0]?.values.length ?? 0;
  const bytes = Buffer.allocUnsafe(fields.reduce((size, { room }) => size + room, rows * rowMark.length));
  const wire = { bytes, view: viewOf(bytes) };
  const bitmaps = fields.map(({ values }) => (values.nullCount > 0 ? values.nullBitmap : undefined));
  let at = 0;
  for (let row = 0; row < rows; row++) {
    at = putMark(wire, at, rowMark);
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index] as Field;
      const bitmap = bitmaps[index];
      const isNull = bitmap !== undefined && ((bitmap[row >> 3] as number) & (1 << (row & 7))) === 0;
      at = isNull ? putMark(wire, at, field.nullMark) : field.put(wire, at, row);
    }
  }
  return bytes.subarray(0, at);
}

export interface Framing {
  head: Uint8Array;
  rowMark: Uint8Array;
  tail: Uint8Array;
}

/**
 * The bytes of one bulk load. A fault in the rows ends them in good order, which keeps the driver out of its own error
 * paths and the connection fit for use. So the load must be followed by `rethrowFault`.
 */
export class WireRows {
  private fault?: { error: unknown };

  constructor(private readonly batches: AsyncIterable<unknown[]>) {}

  async *chunks({ head, rowMark, tail }: Framing): AsyncGenerator<Uint8Array> {
    yield head;
    for await (const bytes of this.encoded(rowMark)) {
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
    }
    yield tail;
  }

  rethrowFault(): void {
    if (this.fault) throw this.fault.error;
  }

  private async *encoded(rowMark: Uint8Array): AsyncGenerator<Buffer> {
    try {
      for await (const fields of this.batches) yield encodeRows(fields as Field[], rowMark);
    } catch (error) {
      this.fault = { error };
    }
  }
}

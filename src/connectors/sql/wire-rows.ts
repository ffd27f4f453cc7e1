import { wrapColumn } from "../../model/batches";
import { viewOf } from "../../model/buffers";
import type { ColumnType } from "../../model/columns";
import type { ColumnBuffers, ColumnShape } from "../../model/packing";
import { CHUNK_BYTES, type Chunk } from "./reader";

/** Where the values of one column lie in the server's bytes. */
export interface WireColumn {
  bytes: Buffer;
  view: DataView;
  rows: number;
  /** Negative for a row without a value. */
  starts: Int32Array;
  /** 0 for such a row. */
  lengths: Int32Array;
  totalLength: number;
}

export type Decode = (column: WireColumn, type: ColumnType, index: number) => ColumnBuffers;

export const NULL = -1;
export const MALFORMED = "The server sent a malformed row.";
const BYTES_PER_SPAN = 8;
/** Room for the packet in which a chunk ends. */
const SLACK = 2 ** 17;
const USUAL_BYTES = CHUNK_BYTES + SLACK;
/** PostgreSQL's own limit. Offsets have 32 bits, and text may grow on its way to UTF-8. */
const LARGEST_ROW = 2 ** 30;

/** Where each value starts and how long it is, column after column, at `column * capacity + row`. */
class Spans {
  readonly starts: Int32Array;
  readonly lengths: Int32Array;

  constructor(
    readonly width: number,
    readonly capacity: number,
  ) {
    this.starts = new Int32Array(width * capacity);
    this.lengths = new Int32Array(width * capacity);
  }

  /** Notes a value that starts `at`, or a NULL if its length is negative. Returns where it ends. */
  note(column: number, row: number, at: number, length: number): number {
    const span = column * this.capacity + row;
    this.starts[span] = length < 0 ? NULL : at;
    this.lengths[span] = Math.max(length, 0);
    return length < 0 ? at : at + length;
  }

  grown(): Spans {
    const { width, capacity, starts, lengths } = this;
    const spans = new Spans(width, capacity * 3);
    for (let column = 0, at = 0; column < width; column++, at += capacity) {
      spans.starts.set(starts.subarray(at, at + capacity), column * spans.capacity);
      spans.lengths.set(lengths.subarray(at, at + capacity), column * spans.capacity);
    }
    return spans;
  }
}

const NO_SPANS = new Spans(0, 0);

/** Marks the rows that have a value, and adds up their lengths. */
function survey(column: WireColumn): ColumnShape {
  const { rows, starts, lengths } = column;
  const nullBitmap = new Uint8Array(Math.ceil(rows / 8)).fill(0xff);
  nullBitmap[nullBitmap.length - 1] = 0xff >> (-rows & 7);
  let nullCount = 0;
  let totalLength = 0;
  for (let row = 0; row < rows; row++) {
    totalLength = (totalLength + (lengths[row] as number)) | 0;
    if ((starts[row] as number) >= 0) continue;
    nullCount++;
    nullBitmap[row >> 3] = (nullBitmap[row >> 3] as number) ^ (1 << (row & 7));
  }
  column.totalLength = totalLength;
  return { length: rows, nullCount, nullBitmap };
}

/**
 * A result's bytes, gathered into one buffer as they come, and where each value lies in it. An engine first finds the
 * values row by row, and then decodes them column by column, each in a tight loop of its own type.
 */
export class WireRows {
  bytes: Buffer = Buffer.alloc(0);
  view = viewOf(this.bytes);
  filled = 0;
  spans = NO_SPANS;
  rows = 0;
  /** Once a result has filled a chunk, the next ones get their size at once. */
  private isLong = false;
  private usualRows = 5;
  // Used again, since every megabyte allocated brings the next full garbage collection nearer.
  private readonly spareBytes: Buffer[] = [];
  private readonly spareSpans: Spans[] = [];
  private reusable?: Buffer;

  constructor(private readonly decode: Decode) {}

  /** The first packet is used as it is, so a result that fits in one is never copied. */
  append(packet: Buffer): void {
    if (this.filled === 0) this.use(packet);
    else {
      this.reserve(this.filled + packet.length);
      this.bytes.set(packet, this.filled);
    }
    this.filled += packet.length;
  }

  /** Makes room for so many bytes in all. Told of a large value beforehand, it need not grow step by step. */
  reserve(size: number): void {
    if (size > LARGEST_ROW + CHUNK_BYTES)
      throw new Error("A row is larger than 1 GB. Leave out its largest column, or cut it short in a query.");
    if (size <= this.bytes.length) return;
    const isUsual = this.isLong && size <= USUAL_BYTES;
    const bytes = isUsual
      ? (this.spareBytes.pop() ?? Buffer.allocUnsafe(USUAL_BYTES))
      : Buffer.allocUnsafe(Math.max(size + Math.min(size, SLACK), this.filled * 2));
    this.bytes.copy(bytes, 0, 0, this.filled);
    this.use(bytes);
    if (isUsual) this.reusable = bytes;
  }

  /** The caller is to fill in all of the new row's spans. */
  addRow(width: number): void {
    if (this.spans === NO_SPANS) this.spans = this.spareSpans.pop() ?? new Spans(width, this.usualRows);
    if (width !== this.spans.width) throw new Error(MALFORMED);
    if (this.rows++ === this.spans.capacity) this.spans = this.spans.grown();
  }

  /** NULLs count too, since they take room in a batch though hardly any on the wire. */
  isFull(end: number): boolean {
    return end + this.rows * this.spans.width * BYTES_PER_SPAN >= CHUNK_BYTES;
  }

  /** Forgets the bytes up to `end`, which hold no rows. */
  drop(end: number): void {
    this.use(this.bytes.subarray(end, this.filled));
    this.filled -= end;
  }

  /** The rows, which end at `end`. The bytes after them stay. */
  take(end: number): Chunk {
    const { bytes, view, spans, rows, reusable, decode, spareBytes, spareSpans } = this;
    this.isLong ||= this.isFull(end);
    this.usualRows = Math.ceil(rows * 1.25);
    this.spans = NO_SPANS;
    this.rows = 0;
    this.drop(end);
    if (reusable) this.use(Buffer.from(this.bytes));
    return {
      column(field, index) {
        const type = field.type as ColumnType;
        const own = (all: Int32Array): Int32Array => all.subarray(index * spans.capacity);
        const column = { bytes, view, rows, starts: own(spans.starts), lengths: own(spans.lengths), totalLength: 0 };
        return wrapColumn(type, survey(column), decode(column, type, index));
      },
      release() {
        if (reusable) spareBytes.push(reusable);
        spareSpans.push(spans);
      },
    };
  }

  private use(bytes: Buffer): void {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.reusable = undefined;
  }
}

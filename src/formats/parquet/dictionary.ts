import { copyBytes, viewOf } from "../../model/buffers";
import { LENGTH_BYTES } from "./plain";

// Inside a vm context, as under Jest, each look-up of a global costs more than the arithmetic.
const { clz32, imul, min } = Math;

const MOST_ENTRIES = 2 ** 16;
const MOST_BYTES = 2 ** 20;
/** Among so many values, so few repeats show that a dictionary will not pay. */
const FAIR_SAMPLE = 1_000;
const LEAST_REPEATS = 0.05;
/** Values that crowd one slot would take quadratic time, so they too end the dictionary. */
const MOST_PROBES = 256;
const GOLDEN_RATIO = 0x9e37_79b1 | 0;

// Every value here has at least four bytes, so its last word may overlap the one before.

function hashOf(view: DataView, start: number, size: number): number {
  const last = start + size - 4;
  let hash = 0;
  for (let at = start; at < last; at += 4) {
    hash = imul(hash ^ view.getInt32(at, true), GOLDEN_RATIO);
    hash ^= hash >>> 15;
  }
  hash = imul(hash ^ view.getInt32(last, true), GOLDEN_RATIO);
  return imul(hash ^ (hash >>> 15), GOLDEN_RATIO);
}

function isSame(a: DataView, inA: number, b: DataView, inB: number, size: number): boolean {
  const last = size - 4;
  for (let at = 0; at < last; at += 4) if (a.getInt32(inA + at, true) !== b.getInt32(inB + at, true)) return false;
  return a.getInt32(inA + last, true) === b.getInt32(inB + last, true);
}

/** The distinct values of a column chunk. They are compared as bytes, so -0 and each NaN stay themselves. */
export class Dictionary {
  count = 0;
  private seen = 0;
  private bytes = Buffer.allocUnsafe(256);
  private view = viewOf(this.bytes);
  /** Where each entry starts, and where the last ends. */
  private starts = new Int32Array(17);
  /** One more than an entry's index, so that zero marks a free slot. At most half are taken. */
  private slots = new Int32Array(32);

  constructor(private readonly width: number) {}

  /** In the PLAIN encoding. */
  get entries(): Buffer {
    return this.bytes.subarray(0, this.starts[this.count]);
  }

  /** Finds the index of each PLAIN value. If the dictionary does not serve for them, it takes none and no more. */
  index(values: DataView, indexes: Uint16Array): boolean {
    const before = this.count;
    this.seen += indexes.length;
    if (this.indexAll(values, indexes) && (this.seen < FAIR_SAMPLE || this.count < this.seen * (1 - LEAST_REPEATS)))
      return true;
    this.count = before;
    this.bytes = Buffer.from(this.entries);
    this.view = viewOf(this.bytes);
    this.slots = new Int32Array(0);
    return false;
  }

  private indexAll(values: DataView, indexes: Uint16Array): boolean {
    const { width } = this;
    for (let place = 0, at = 0; place < indexes.length; place++) {
      const size = width || LENGTH_BYTES + values.getInt32(at, true);
      const slot = size > MOST_BYTES ? -1 : this.slotOf(values, at, size);
      if (slot < 0) return false;
      const entry = this.slots[slot] as number;
      if (entry === 0 && !this.add(slot, values, at, size)) return false;
      indexes[place] = (entry || this.count) - 1;
      at += size;
    }
    return true;
  }

  /** The value's slot, or the free one in which it belongs. -1 if it is too far to seek. */
  private slotOf(values: DataView, at: number, size: number): number {
    const { slots, starts, view } = this;
    const mask = slots.length - 1;
    let slot = hashOf(values, at, size) >>> clz32(mask);
    for (let probes = 0; probes < MOST_PROBES; probes++, slot = (slot + 1) & mask) {
      const entry = slots[slot] as number;
      // Values of different lengths differ in their first word.
      if (entry === 0 || isSame(values, at, view, starts[entry - 1] as number, size)) return slot;
    }
    return -1;
  }

  private add(slot: number, values: DataView, at: number, size: number): boolean {
    const start = this.starts[this.count] as number;
    if (this.count === MOST_ENTRIES || start + size > MOST_BYTES) return false;
    if (start + size > this.bytes.length) {
      this.bytes = Buffer.concat([this.bytes], min(2 * (start + size), MOST_BYTES));
      this.view = viewOf(this.bytes);
    }
    copyBytes(values, at, size, this.view, start);
    this.slots[slot] = ++this.count;
    this.starts[this.count] = start + size;
    return this.count < this.starts.length - 1 || this.count === MOST_ENTRIES || this.grow();
  }

  private grow(): boolean {
    const { starts, count } = this;
    this.starts = new Int32Array(count * 4 + 1);
    this.starts.set(starts);
    this.slots = new Int32Array(count * 8);
    for (let entry = 0; entry < count; entry++) {
      const start = starts[entry] as number;
      const slot = this.slotOf(this.view, start, (starts[entry + 1] as number) - start);
      if (slot < 0) return false;
      this.slots[slot] = entry + 1;
    }
    return true;
  }
}

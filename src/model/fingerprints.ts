import { hash } from "node:crypto";
import { type Batch, cellsOf } from "./batches";
import { toBuffer } from "./cell-text";
import type { Cell, Column, ColumnType, Instant } from "./columns";
import { formatDecimal, withoutTrailingZeros } from "./decimals";

export const FINGERPRINT_BYTES = 16;

/** The same for a value whatever the size of its type. */
function canonical(type: ColumnType): (cell: Cell) => string {
  switch (type.kind) {
    case "float":
      return (cell) => (Object.is(cell, -0) ? "-0" : String(cell));
    case "decimal":
      return (cell) => withoutTrailingZeros(formatDecimal(cell as bigint, type.scale));
    case "binary":
      return (cell) => toBuffer(cell as Uint8Array).toString("latin1");
    case "instant":
      return (cell) => `${(cell as Instant).ticks} ${(cell as Instant).offsetMinutes}`;
    default:
      return String;
  }
}

/**
 * Gives each row of a batch a fingerprint of its first `columns`. Reordering or widening columns changes none, and
 * nor does adding one that is NULL. The ledger stores these, so the method must never change.
 */
export function fingerprinter(columns: Column[]): (batch: Batch) => Buffer {
  const parts = columns
    .map(({ name, type }, index) => ({ tag: JSON.stringify(name), index, textOf: canonical(type) }))
    .sort((a, b) => (a.tag < b.tag ? -1 : 1));
  return (batch) => {
    const rows: string[] = new Array(batch.numRows).fill("");
    for (const { tag, index, textOf } of parts) {
      cellsOf(batch, index).forEach((cell, row) => {
        if (cell === null) return;
        const text = textOf(cell);
        rows[row] += `${tag}${text.length}:${text}`;
      });
    }
    const fingerprints = Buffer.alloc(rows.length * FINGERPRINT_BYTES);
    rows.forEach((text, row) => {
      fingerprints.write(hash("sha256", text, "binary"), row * FINGERPRINT_BYTES, FINGERPRINT_BYTES, "binary");
    });
    return fingerprints;
  };
}

/** A fingerprint in four words, then one more than its count, so that zero marks a free slot. */
const SLOT_WORDS = 5;
const FULLEST = 0.75;
const GOLDEN_RATIO = 0x9e37_79b1;

/** A multiset of fingerprints. A Map would take ten times the memory, and holds only 16 million keys. */
export class FingerprintCounts {
  /** How many are in it, counting repeats. */
  size = 0;
  private slots = new Int32Array(1_024 * SLOT_WORDS);
  private used = 0;

  add(bytes: Buffer, offset: number): void {
    if (this.used >= (this.slots.length / SLOT_WORDS) * FULLEST) this.grow();
    const slot = this.slotOf(bytes, offset);
    if (this.slots[slot + 4] === 0) {
      for (let word = 0; word < 4; word++) this.slots[slot + word] = bytes.readInt32LE(offset + word * 4);
      this.slots[slot + 4] = 1;
      this.used++;
    }
    this.change(slot, 1);
  }

  /** Removes one. False if none is left. */
  take(bytes: Buffer, offset: number): boolean {
    const slot = this.slotOf(bytes, offset);
    if ((this.slots[slot + 4] as number) < 2) return false;
    this.change(slot, -1);
    return true;
  }

  /** Whether one is left. */
  has(bytes: Buffer, offset: number): boolean {
    return (this.slots[this.slotOf(bytes, offset) + 4] as number) > 1;
  }

  private change(slot: number, by: number): void {
    this.slots[slot + 4] = (this.slots[slot + 4] as number) + by;
    this.size += by;
  }

  private slotOf(bytes: Buffer, at: number): number {
    return this.find(
      bytes.readInt32LE(at),
      bytes.readInt32LE(at + 4),
      bytes.readInt32LE(at + 8),
      bytes.readInt32LE(at + 12),
    );
  }

  /** The fingerprint's slot, or the free one in which it belongs. */
  private find(a: number, b: number, c: number, d: number): number {
    const { slots } = this;
    const mask = slots.length / SLOT_WORDS - 1;
    // Rows that are alike but for their watermark differ only in the last two words.
    const mixed = Math.imul(a ^ c ^ Math.imul(d, GOLDEN_RATIO), GOLDEN_RATIO);
    for (let position = mixed >>> Math.clz32(mask); ; position = (position + 1) & mask) {
      const slot = position * SLOT_WORDS;
      if (slots[slot + 4] === 0) return slot;
      if (slots[slot] === a && slots[slot + 1] === b && slots[slot + 2] === c && slots[slot + 3] === d) return slot;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    for (let slot = 0; slot < old.length; slot += SLOT_WORDS) {
      if (old[slot + 4] === 0) continue;
      const words = old.subarray(slot, slot + SLOT_WORDS);
      this.slots.set(words, this.find(...(words as unknown as [number, number, number, number])));
    }
  }
}

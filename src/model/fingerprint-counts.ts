/** A fingerprint in four words, then one more than its count, so that zero marks a free slot. */
const SLOT_WORDS = 5;
const FULLEST = 0.75;
const GOLDEN_RATIO = 0x9e37_79b1;

/** A multiset of fingerprints. A Map would take ten times the memory, and holds only 16 million keys. */
export class FingerprintCounts {
  /** How many are in it, counting repeats. */
  size = 0;
  private slots: Int32Array;
  private used = 0;

  /** It need not grow until it holds more than `expected`. */
  constructor(expected = 0) {
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(Math.max(expected / FULLEST, 64))) * SLOT_WORDS);
  }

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
      const to = this.find(
        old[slot] as number,
        old[slot + 1] as number,
        old[slot + 2] as number,
        old[slot + 3] as number,
      );
      for (let word = 0; word < SLOT_WORDS; word++) this.slots[to + word] = old[slot + word] as number;
    }
  }
}

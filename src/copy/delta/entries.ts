import { FINGERPRINT_BYTES } from "../../model/fingerprints";

// The ledger stores these, so the layout must never change: a row's fingerprint, then its position as a little-endian int64.
export const ENTRY_BYTES = FINGERPRINT_BYTES + 8;
const ENTRIES_PER_PAGE = 20_000;

export function positionAt(entries: Buffer, offset: number): bigint {
  return entries.readBigInt64LE(offset + FINGERPRINT_BYTES);
}

/** Remembered rows, gathered in any order. */
export class Entries {
  count = 0;
  private bytes = Buffer.alloc(1_024 * ENTRY_BYTES);

  add(fingerprints: Buffer, offset: number, position: bigint): void {
    const end = this.count++ * ENTRY_BYTES;
    if (end === this.bytes.length) this.bytes = Buffer.concat([this.bytes], end * 2);
    fingerprints.copy(this.bytes, end, offset, offset + FINGERPRINT_BYTES);
    this.bytes.writeBigInt64LE(position, end + FINGERPRINT_BYTES);
  }

  /** Rising in position, so that a short lookback has few pages to read and write again. */
  *pages(): Iterable<{ entries: Buffer; count: number; last: bigint }> {
    const { bytes, count } = this;
    const rough = Float64Array.from({ length: count }, (_, index) => Number(positionAt(bytes, index * ENTRY_BYTES)));
    const order = Uint32Array.from(rough.keys()).sort((a, b) => (rough[a] as number) - (rough[b] as number));
    for (let first = 0; first < count; first += ENTRIES_PER_PAGE) {
      const indexes = order.subarray(first, first + ENTRIES_PER_PAGE);
      const entries = Buffer.alloc(indexes.length * ENTRY_BYTES);
      let last = positionAt(bytes, (indexes[0] as number) * ENTRY_BYTES);
      indexes.forEach((index, place) => {
        const offset = index * ENTRY_BYTES;
        bytes.copy(entries, place * ENTRY_BYTES, offset, offset + ENTRY_BYTES);
        const position = positionAt(bytes, offset);
        if (position > last) last = position;
      });
      yield { entries, count: indexes.length, last };
    }
  }
}

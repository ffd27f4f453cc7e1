import { copyBytes, isInt64Below, viewOf, WORD } from "../../model/buffers";
import { FINGERPRINT_BYTES } from "../../model/fingerprints";
import { POSITION_BYTES } from "./positions";

// The ledger stores these, so the layout must never change: a row's fingerprint, then its position as a little-endian int64.
export const ENTRY_BYTES = FINGERPRINT_BYTES + POSITION_BYTES;
export const ENTRIES_PER_PAGE = 20_000;

function positionOf(index: number): number {
  return index * ENTRY_BYTES + FINGERPRINT_BYTES;
}

/** Remembered rows, gathered in any order. */
export class Entries {
  count = 0;
  private bytes = Buffer.allocUnsafe(64 * ENTRY_BYTES);
  private view = viewOf(this.bytes);

  add(fingerprints: DataView, offset: number, positions: DataView, at: number): void {
    const end = this.count++ * ENTRY_BYTES;
    if (end === this.bytes.length) {
      const larger = Buffer.allocUnsafe(end * 2);
      larger.set(this.bytes);
      [this.bytes, this.view] = [larger, viewOf(larger)];
    }
    copyBytes(fingerprints, offset, FINGERPRINT_BYTES, this.view, end);
    copyBytes(positions, at, POSITION_BYTES, this.view, end + FINGERPRINT_BYTES);
  }

  /** Tells whether any of the entries so far has a position. */
  positionFinder(): (positions: DataView, at: number) => boolean {
    const { count, view } = this;
    const positions = new BigInt64Array(count);
    const sorted = viewOf(positions);
    for (let index = 0; index < count; index++)
      copyBytes(view, positionOf(index), POSITION_BYTES, sorted, index * POSITION_BYTES);
    positions.sort();
    return (sought, at) => {
      let first = 0;
      for (let last = count; first < last; ) {
        const middle = (first + last) >> 1;
        if (isInt64Below(sorted, middle * POSITION_BYTES, sought, at)) first = middle + 1;
        else last = middle;
      }
      return first < count && !isInt64Below(sought, at, sorted, first * POSITION_BYTES);
    };
  }

  /** About rising in position, so that a short lookback has few pages to read and write again. */
  *pages(): Iterable<{ entries: Buffer; count: number; last: bigint }> {
    const order = this.roughOrder();
    for (let first = 0; first < this.count; first += ENTRIES_PER_PAGE)
      yield this.pageOf(order.subarray(first, first + ENTRIES_PER_PAGE));
  }

  private pageOf(indexes: Uint32Array): { entries: Buffer; count: number; last: bigint } {
    const entries = Buffer.allocUnsafe(indexes.length * ENTRY_BYTES);
    const page = viewOf(entries);
    let last = positionOf(0);
    for (let place = 0; place < indexes.length; place++) {
      copyBytes(this.view, (indexes[place] as number) * ENTRY_BYTES, ENTRY_BYTES, page, place * ENTRY_BYTES);
      if (isInt64Below(page, last, page, positionOf(place))) last = positionOf(place);
    }
    return { entries, count: indexes.length, last: page.getBigInt64(last, true) };
  }

  /** Deals the entries into equal ranges of position, in linear time. Each page states its own highest. */
  private roughOrder(): Uint32Array {
    const { count, view } = this;
    const roughly = (index: number): number =>
      view.getInt32(positionOf(index) + 4, true) * WORD + view.getUint32(positionOf(index), true);
    let [least, most] = [Infinity, -Infinity];
    for (let index = 0; index < count; index++) {
      least = Math.min(least, roughly(index));
      most = Math.max(most, roughly(index));
    }
    const ranges = Math.ceil(count / 16);
    const scale = (ranges - 1) / (most - least || 1);
    const rangeOf = (index: number): number => Math.floor((roughly(index) - least) * scale);

    const ends = new Uint32Array(ranges);
    for (let index = 0; index < count; index++) (ends[rangeOf(index)] as number)++;
    for (let range = 1; range < ranges; range++) (ends[range] as number) += ends[range - 1] as number;
    const order = new Uint32Array(count);
    for (let index = count - 1; index >= 0; index--) order[--(ends[rangeOf(index)] as number)] = index;
    return order;
  }
}

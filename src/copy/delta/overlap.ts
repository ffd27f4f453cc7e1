import type { Lease } from "../../ledger/leases";
import type { Ledger } from "../../ledger/ledger";
import { type Memory, type Page, readPage, writePage } from "../../ledger/memory";
import type { Batch } from "../../model/batches";
import type { Column } from "../../model/columns";
import { FINGERPRINT_BYTES, FingerprintCounts, fingerprinter } from "../../model/fingerprints";
import { counted } from "../../model/plural";
import type { Window } from "../../model/watermarks";
import { ENTRY_BYTES, Entries, positionAt } from "./entries";
import { type Positions, positionsIn } from "./positions";

const MOST_REMEMBERED = 5_000_000;

/** Sifts one read against what is remembered, and gathers what is to be remembered next. */
export class Overlap {
  readonly positions: Positions;
  /** Of the rows in the window, those that this read has not come to yet. */
  private readonly known = new FingerprintCounts();
  private readonly next = new Entries();
  /** Wholly below the window, and still needed. */
  private readonly untouched: Page[];
  private readonly room: number;

  private constructor(
    private readonly ledger: Ledger,
    private readonly lease: Lease,
    window: Window,
    private readonly memory: Memory,
  ) {
    this.positions = positionsIn(window, memory);
    const { firstKept, firstRead } = this.positions;
    this.untouched = memory.pages.filter(({ last }) => BigInt(last) >= firstKept && BigInt(last) < firstRead);
    this.room = this.untouched.reduce((room, { count }) => room - count, MOST_REMEMBERED);
  }

  static async load(ledger: Ledger, lease: Lease, window: Window, memory: Memory): Promise<Overlap> {
    const overlap = new Overlap(ledger, lease, window, memory);
    for (const page of memory.pages) if (BigInt(page.last) >= overlap.positions.firstRead) await overlap.take(page);
    return overlap;
  }

  /** Marks the rows that are new or changed. A repair has chosen its rows already, and they are only remembered. */
  sifter(columns: Column[]): (batch: Batch, chosen?: boolean[]) => boolean[] {
    const fingerprintsOf = fingerprinter(columns);
    return (batch, chosen) => {
      const fingerprints = fingerprintsOf(batch);
      return this.positions.of(batch).map((position, row) => {
        const offset = row * FINGERPRINT_BYTES;
        const isKnown = this.known.take(fingerprints, offset);
        const isSent = chosen?.[row] ?? !isKnown;
        if (isKnown || isSent) this.remember(fingerprints, offset, position);
        return isSent;
      });
    };
  }

  /** Stores the new pages, for the seal to name. Rows that the source no longer has are forgotten. */
  async save(): Promise<Memory> {
    const { ledger, lease, memory } = this;
    const written: Page[] = [];
    for (const { entries, count, last } of this.next.pages()) {
      await writePage(ledger, lease, written.length, entries);
      written.push({ fence: lease.fence, page: written.length, count, last: String(last) });
    }
    return { ...memory, pages: [...this.untouched, ...written] };
  }

  private async take(page: Page): Promise<void> {
    const entries = await readPage(this.ledger, this.lease.objectId, page);
    if (entries?.length !== page.count * ENTRY_BYTES) {
      throw new Error(
        `Rows that deduplicate needs are gone from ${this.ledger.settings.ledgerPrefix}fingerprints. ` +
          "Restore them, or run once with deduplicate off and an increment of 0 to start afresh.",
      );
    }
    for (let offset = 0; offset < entries.length; offset += ENTRY_BYTES) {
      const position = positionAt(entries, offset);
      if (position >= this.positions.firstRead) this.known.add(entries, offset);
      else this.remember(entries, offset, position);
    }
  }

  private remember(fingerprints: Buffer, offset: number, position: bigint): void {
    if (position < this.positions.firstKept) return;
    if (this.next.count >= this.room) {
      throw new Error(
        `deduplicate would have to remember more than ${counted(MOST_REMEMBERED, "row")}. ` +
          "Shorten waterMarkIncrement, choose a finer watermark, or upsert into a table.",
      );
    }
    this.next.add(fingerprints, offset, position);
  }
}

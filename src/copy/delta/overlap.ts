import type { Lease } from "../../ledger/leases";
import type { Ledger } from "../../ledger/ledger";
import { type Memory, type Page, readPage, writePage } from "../../ledger/memory";
import type { Batch } from "../../model/batches";
import type { Column } from "../../model/columns";
import { FINGERPRINT_BYTES, FingerprintCounts, fingerprinter } from "../../model/fingerprints";
import { counted } from "../../model/plural";
import type { Window } from "../../model/watermarks";
import { ENTRY_BYTES, Entries, positionAt } from "./entries";
import { type Positions, positionsIn, type Remembering } from "./positions";

const MOST_REMEMBERED = 5_000_000;

/** Sifts one read against what is remembered, and gathers what is to be remembered next. */
export class Overlap {
  readonly positions: Positions;
  /** Of the rows in the window, those that this read has not come to yet. */
  private readonly known = new FingerprintCounts();
  private readonly pagesRead: Buffer[] = [];
  /** The positions, among those of known rows, at which a row has been sent. */
  private readonly changed = new Set<bigint>();
  private readonly lastKnown: bigint;
  private readonly next = new Entries();
  /** Wholly below the window, and still needed. */
  private readonly untouched: Page[];
  private readonly room: number;

  private constructor(
    private readonly ledger: Ledger,
    private readonly lease: Lease,
    window: Window,
    private readonly remembering: Remembering,
  ) {
    this.positions = positionsIn(window, remembering);
    const { firstKept, firstRead } = this.positions;
    this.untouched = remembering.memory.pages.filter(
      ({ last }) => BigInt(last) >= firstKept && BigInt(last) < firstRead,
    );
    this.lastKnown = remembering.memory.pages.reduce(
      (most, { last }) => (BigInt(last) > most ? BigInt(last) : most),
      firstRead - 1n,
    );
    this.room = this.untouched.reduce((room, { count }) => room - count, MOST_REMEMBERED);
  }

  static async load(ledger: Ledger, lease: Lease, window: Window, remembering: Remembering): Promise<Overlap> {
    const overlap = new Overlap(ledger, lease, window, remembering);
    for (const page of remembering.memory.pages)
      if (BigInt(page.last) >= overlap.positions.firstRead) await overlap.take(page);
    return overlap;
  }

  /** Marks the rows that are new or changed. A repair has chosen its rows already, and they are only remembered. */
  sifter(columns: Column[]): (batch: Batch, chosen?: boolean[]) => boolean[] {
    const fingerprintsOf = fingerprinter(columns);
    return (batch, chosen) => {
      const fingerprints = fingerprintsOf(batch);
      return this.positions.locate(batch, fingerprints).map((position, row) => {
        const offset = row * FINGERPRINT_BYTES;
        // A repair's row may be the twin of a known one, and then both are to be remembered.
        const isKnown = !chosen?.[row] && this.known.take(fingerprints, offset);
        const isSent = chosen?.[row] ?? !isKnown;
        if (isKnown || isSent) this.remember(fingerprints, offset, position);
        if (isSent && position <= this.lastKnown) this.changed.add(position);
        return isSent;
      });
    };
  }

  /** Stores the new pages, for the seal to name. */
  async save(): Promise<Memory> {
    const { ledger, lease, remembering } = this;
    this.keepVanished();
    const written: Page[] = [];
    for (const { entries, count, last } of this.next.pages()) {
      await writePage(ledger, lease, written.length, entries);
      written.push({ fence: lease.fence, page: written.length, count, last: String(last) });
    }
    return { ...remembering.memory, pages: [...this.untouched, ...written] };
  }

  /**
   * A row that is gone may come back, as when its table is reloaded. But one that may have been changed in place is
   * forgotten, or changing it back would go unseen.
   */
  private keepVanished(): void {
    for (const entries of this.known.size > 0 ? this.pagesRead : []) {
      for (let offset = 0; offset < entries.length; offset += ENTRY_BYTES) {
        const position = positionAt(entries, offset);
        if (this.known.take(entries, offset) && !this.changed.has(position)) this.remember(entries, offset, position);
      }
    }
  }

  private async take(page: Page): Promise<void> {
    const entries = await readPage(this.ledger, this.lease.objectId, page);
    if (entries?.length !== page.count * ENTRY_BYTES) {
      throw new Error(
        `Rows that deduplicate needs are gone from ${this.ledger.settings.ledgerPrefix}fingerprints. ` +
          "Restore them, or run once with deduplicate off and an increment of 0 to start afresh.",
      );
    }
    this.pagesRead.push(entries);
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

import type { ComparedColumn } from "../../connectors/read-back";
import { cellsOf } from "../../model/batches";
import type { Column } from "../../model/columns";
import { FingerprintCounts } from "../../model/fingerprint-counts";
import { FINGERPRINT_BYTES } from "../../model/fingerprints";
import type { Window } from "../../model/watermarks";
import { rowComparer } from "./compared-rows";
import { readSource, type SortedRows, type Subject, type Survey, sortedSource } from "./sides";
import { FingerprintList } from "./tally";

/** The row of a key that leads so far, and its fingerprint if the sink lacks it. */
interface Leader {
  rank: number;
  lacking?: string;
}

function textAt(fingerprints: Buffer, offset: number): string {
  return fingerprints.toString("latin1", offset, offset + FINGERPRINT_BYTES);
}

/** An upsert keeps one row of each key, so a row that it lacks is missing only if no other has a higher watermark. */
export class Contest {
  private readonly published = new FingerprintCounts();
  private readonly contested = new FingerprintCounts();

  constructor(
    private readonly subject: Subject,
    private readonly survey: Survey,
    private readonly keys: ComparedColumn[],
  ) {}

  /** For each batch, says of a row whether the sink lacks it. A second row just like a published one is not lacking. */
  entrance(columns: Column[]): (rows: SortedRows) => (offset: number, isPublished: boolean) => boolean {
    const keyComparer = rowComparer(columns, this.keys, "source");
    return ({ read, fingerprints }) => {
      let keys: Buffer | undefined;
      return (offset, isPublished) => {
        if (isPublished) this.published.add(fingerprints, offset);
        if (this.published.has(fingerprints, offset)) return false;
        keys ??= keyComparer.read(read).fingerprints;
        this.contested.add(keys, offset);
        return true;
      };
    };
  }

  /** Reads the source once more, ranked in its own order. A row that is not yet due can win too. */
  async winnersAmong(lacking: FingerprintList, window: Window): Promise<FingerprintList> {
    const { subject, survey, contested } = this;
    const candidates = lacking.counted();
    const watermark = subject.delta?.watermark;
    const newest = await watermark?.source.highest(watermark.reading, window.columns, window.high);
    // Any row at all beats one with no watermark.
    const rivals = { ...window, low: window.includesNull ? null : window.low, high: newest ?? window.high };

    const leaders = new Map<string, Leader>();
    await readSource(subject, { window: rivals, ranked: true }, async (rows) => {
      const keyComparer = rowComparer(rows.columns, this.keys, "source");
      for await (const { read, fingerprints } of sortedSource(subject, survey, rows)) {
        const keys = keyComparer.read(read).fingerprints;
        cellsOf(read, read.numCols - 1).forEach((cell, row) => {
          const [offset, rank] = [row * FINGERPRINT_BYTES, Number(cell)];
          if (!contested.has(keys, offset)) return;
          const key = textAt(keys, offset);
          const lacks = candidates.has(fingerprints, offset);
          const lead = leaders.get(key)?.rank ?? 0;
          // Of rows that tie, the published one stands.
          if (rank > lead || (rank === lead && !lacks))
            leaders.set(key, { rank, lacking: lacks ? textAt(fingerprints, offset) : undefined });
        });
      }
    });

    const winners = new FingerprintCounts();
    for (const leader of leaders.values()) if (leader.lacking) winners.add(Buffer.from(leader.lacking, "latin1"), 0);
    const missing = new FingerprintList();
    lacking.forEach((bytes, offset, window) => {
      if (winners.take(bytes, offset)) missing.push(bytes, offset, window);
    });
    return missing;
  }
}

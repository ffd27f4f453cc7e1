import type { Selection } from "../../connectors/source";
import type { Memory } from "../../ledger/memory";
import { type Batch, cellsOf } from "../../model/batches";
import type { Column, ColumnType } from "../../model/columns";
import { withoutTrailingZeros } from "../../model/decimals";
import { digest } from "../../model/digest";
import { FINGERPRINT_BYTES } from "../../model/fingerprints";
import { cellTicks, isTemporal, type LowerEnd, lowerBound, type Window, watermarkTicks } from "../../model/watermarks";

// A remembered row has a position, by which it is forgotten once no lookback can reach it. For a date or time that is
// its watermark in ticks. Any other watermark is for the source to compare, and the position says only whether it ties.

const NOWHERE = -(2n ** 63n);
const BELOW_HIGHEST = 0n;
const TIED = 1n;

/** Of a date or time. */
export function firstPosition({ low, includesLow }: LowerEnd): bigint {
  return low === null ? NOWHERE + 1n : watermarkTicks(low) + (includesLow ? 0n : 1n);
}

export interface Remembering {
  /** The stored watermark, up to which rows may be known. */
  start: string | null;
  /** The range that is to be remembered after the copy, with the pages from before it. */
  memory: Memory;
}

export interface Positions {
  /** The lowest that the copy reads, and the lowest that it remembers. */
  firstRead: bigint;
  firstKept: bigint;
  /** Makes the source add `extraColumns` after the data. */
  selection: Pick<Selection, "marked" | "tiesWith">;
  extraColumns: number;
  /** Gives each row's position. Mappings may leave the watermark out, so it also works that into the fingerprints. */
  locate(batch: Batch, fingerprints: Buffer): bigint[];
}

function stamp(fingerprints: Buffer, row: number, watermark: bigint): void {
  const end = (row + 1) * FINGERPRINT_BYTES - 8;
  fingerprints.writeBigInt64LE(fingerprints.readBigInt64LE(end) ^ watermark, end);
}

/** The same for a value however it is spelt, and whatever the size of its type. */
function stampOf(type: ColumnType, watermark: string | null): bigint {
  const bound = watermark && lowerBound(type, watermark);
  return BigInt(`0x${digest(bound && type.kind === "decimal" ? withoutTrailingZeros(bound) : bound, 15)}`);
}

function byTies({ columns, high }: Window, start: string | null): Positions {
  const { type } = columns[0] as Column;
  const [ofStart, ofHigh] = [stampOf(type, start), stampOf(type, high)];
  return {
    firstRead: BELOW_HIGHEST,
    firstKept: TIED,
    selection: { tiesWith: [start, high] },
    extraColumns: 2,
    locate(batch, fingerprints) {
      const atStart = cellsOf(batch, batch.numCols - 2);
      return cellsOf(batch, batch.numCols - 1).map((atHigh, row) => {
        if (atHigh || atStart[row]) stamp(fingerprints, row, atHigh ? ofHigh : ofStart);
        return atHigh ? TIED : BELOW_HIGHEST;
      });
    },
  };
}

function byTime(window: Window, kept: LowerEnd): Positions {
  const { columns } = window;
  return {
    firstRead: firstPosition(window),
    firstKept: firstPosition(kept),
    selection: { marked: true },
    extraColumns: columns.length,
    locate(batch, fingerprints) {
      const positions: bigint[] = new Array(batch.numRows).fill(NOWHERE);
      columns.forEach(({ type }, index) => {
        cellsOf(batch, batch.numCols - columns.length + index).forEach((cell, row) => {
          const ticks = cell === null ? NOWHERE : cellTicks(type, cell);
          if (ticks > (positions[row] as bigint)) positions[row] = ticks;
        });
      });
      for (const [row, position] of positions.entries()) stamp(fingerprints, row, position);
      return positions;
    },
  };
}

export function positionsIn(window: Window, { start, memory }: Remembering): Positions {
  return window.columns.every(({ type }) => isTemporal(type)) ? byTime(window, memory) : byTies(window, start);
}

import type { Selection } from "../../connectors/source";
import { type Batch, cellsOf } from "../../model/batches";
import { cellTicks, isTemporal, type LowerEnd, type Window, watermarkTicks } from "../../model/watermarks";

// A remembered row has a position, by which it is forgotten once no lookback can reach it. For a date or time that is
// its watermark in ticks. Any other watermark is for the source to compare, and the position says only whether it ties.

const NOWHERE = -(2n ** 63n);
const BELOW_HIGHEST = 0n;
const TIED = 1n;

/** Of a date or time. */
export function firstPosition({ low, includesLow }: LowerEnd): bigint {
  return low === null ? NOWHERE + 1n : watermarkTicks(low) + (includesLow ? 0n : 1n);
}

export interface Positions {
  /** The lowest that the copy reads, and the lowest that it remembers. */
  firstRead: bigint;
  firstKept: bigint;
  /** Makes the source add `extraColumns` after the data, from which `of` takes each row's position. */
  selection: Pick<Selection, "marked" | "tied">;
  extraColumns: number;
  of(batch: Batch): bigint[];
}

export function positionsIn(window: Window, kept: LowerEnd): Positions {
  const { columns } = window;
  if (!columns.every(({ type }) => isTemporal(type))) {
    return {
      firstRead: BELOW_HIGHEST,
      firstKept: TIED,
      selection: { tied: true },
      extraColumns: 1,
      of: (batch) => cellsOf(batch, batch.numCols - 1).map((tied) => (tied ? TIED : BELOW_HIGHEST)),
    };
  }
  return {
    firstRead: firstPosition(window),
    firstKept: firstPosition(kept),
    selection: { marked: true },
    extraColumns: columns.length,
    of(batch) {
      const positions: bigint[] = new Array(batch.numRows).fill(NOWHERE);
      columns.forEach(({ type }, index) => {
        cellsOf(batch, batch.numCols - columns.length + index).forEach((cell, row) => {
          const ticks = cell === null ? NOWHERE : cellTicks(type, cell);
          if (ticks > (positions[row] as bigint)) positions[row] = ticks;
        });
      });
      return positions;
    },
  };
}

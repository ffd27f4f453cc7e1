import type { Column } from "../model/columns";
import type { LowerEnd } from "../model/watermarks";

export const MOST_PARTS = 1_000;

/** How a row asks to be read in parts. */
export interface Partitioning {
  /** A part for each of the table's own partitions. Otherwise, ranges of a column. */
  isPhysical?: boolean;
  /** The most ranges. */
  count: number;
  /** Without one, a column of the primary key. */
  column?: string;
  /** These set the ranges' width, and filter nothing. Without them, the lowest and the highest value serve. */
  lower?: string;
  upper?: string;
}

/** The values above `low` and up to `high`. The first range has no `low` and holds NULL too; the last has no `high`. */
export interface Range {
  column: Column;
  low?: string;
  high?: string;
  /** From `low` on, and below `high`, instead. */
  includesLow?: boolean;
}

/** Some of a source's rows. The slices of one copy hold each row once. The ledger stores them. */
export type Slice = Range | { condition: string };

/** The ends of a window that `deduplicate` deals with: up to `start`, and from `kept` on. */
export interface Edges {
  start: string | null;
  kept: LowerEnd;
}

/** The rows of one part: a slice without any edges, or else only the edges. */
export interface Portion {
  slice?: Slice;
  edges?: Edges;
}

import type { Rows } from "../model/batches";
import type { Column } from "../model/columns";
import type { TableName } from "../model/names";
import type { Window } from "../model/watermarks";
import type { Edges, Partitioning, Portion, Slice } from "./slices";

export type Relation = TableName | { query: string };

export const ISOLATION_LEVELS = [
  "ReadUncommitted",
  "ReadCommitted",
  "RepeatableRead",
  "Serializable",
  "Snapshot",
] as const;
export type Isolation = (typeof ISOLATION_LEVELS)[number];

export interface Reading {
  relation: Relation;
  isolation?: Isolation;
  signal: AbortSignal;
}

/** Copies the source's column, given by name or by position from 1, under the name `sink`. */
export interface Mapping {
  source: string | number;
  sink: string;
}

export interface Selection {
  /** Without one, all rows. */
  window?: Window;
  /** Without any, all columns. */
  mappings?: Mapping[];
  /** For one part of several. */
  portion?: Portion;
  /** Adds a last column that numbers the window's watermarks in the source's own order. */
  ranked?: boolean;
  /** Adds the window's columns at the end, whatever the mappings. */
  marked?: boolean;
  /** Adds a column for each of these, which is 1 where the source holds a row's watermark equal to it, and else 0. */
  tiesWith?: (string | null)[];
  warn(warning: string): void;
}

/** The columns that are data, without the rank that a `ranked` selection adds. */
export function copiedColumns(columns: Column[], ranked: boolean): Column[] {
  return ranked ? columns.slice(0, -1) : columns;
}

export interface Source {
  /** Of the date-time columns that have none. */
  readonly timeZone?: string;
  /** The columns that are to serve as the watermark. */
  watermarkColumns(reading: Reading, names: string[]): Promise<Column[]>;
  /** The highest watermark above `low` and up to any `ceiling`, in the source's own order; null if there is none. */
  highest(reading: Reading, columns: Column[], low: string | null, ceiling?: string): Promise<string | null>;
  countAbove(reading: Reading, columns: Column[], low: string): Promise<number>;
  /** How many rows have no watermark. */
  countNull(reading: Reading, columns: Column[]): Promise<number>;
  /** The source's own clock, in ticks since 1970 in UTC. */
  now(reading: Reading): Promise<bigint>;
  /** Divides the window's rows, but for those at its edges. None means that they are to be read as one. */
  slices(
    reading: Reading,
    partitioning: Partitioning,
    among: Pick<Selection, "window" | "warn"> & { edges?: Edges },
  ): Promise<Slice[]>;
  /** Lends the rows to `consume`. The read ends when `consume` does. */
  read<T>(reading: Reading, selection: Selection, consume: (rows: Rows) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

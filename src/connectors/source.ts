import type { Rows } from "../model/batches";
import type { Column } from "../model/columns";
import type { TableName } from "../model/names";
import type { Window } from "../model/watermarks";

export type Relation = TableName | { query: string };

export interface Reading {
  relation: Relation;
  signal: AbortSignal;
}

export interface Source {
  /** The column that is to serve as the watermark. */
  watermarkColumn(reading: Reading, name: string): Promise<Column>;
  /** The highest watermark above `low`, in the source's own order; null if there is none. */
  highest(reading: Reading, column: Column, low: string | null): Promise<string | null>;
  /** Lends `consume` the rows of a window, or all rows. The read ends when `consume` does. */
  read<T>(reading: Reading, window: Window | undefined, consume: (rows: Rows) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

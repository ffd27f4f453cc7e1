import type { Rows } from "../model/batches";
import type { Cell, Column, ColumnType, Instant } from "../model/columns";
import type { Convert } from "../model/conversions";
import type { Target } from "./sink";
import type { Source } from "./source";

export interface ReadBackRequest {
  target: Target;
  /** Of the outputs to read. */
  locations: unknown[];
  /** The source's, under the names that the mappings give them. */
  columns: Column[];
  /** The sink's own connection as a source, if it is a database. */
  asSource(): Promise<Source>;
  signal: AbortSignal;
}

/** The form in which a column's values are equal in the source and the sink, whatever the sink has narrowed. */
export interface ComparedColumn {
  name: string;
  /** With six fractional digits, it drops a seventh. */
  type: ColumnType;
  /** Takes from a text what the sink may have added to it, before it is read as `type`. */
  trim?(text: string): string;
  /** Takes from a value of `type` what the sink does not keep. */
  narrow?: Convert;
}

export interface LeftOutColumn {
  name: string;
  reason: string;
}

/** A file or a table. */
export interface Piece {
  name: string;
  /** Which of the locations it belongs to. Absent if it holds them all. */
  output?: number;
  /** Lends its rows, with the source's names for its columns. Throws `PieceLost`, perhaps after some of them. */
  read(consume: (rows: Rows) => Promise<void>): Promise<void>;
}

export interface ReadBack {
  compared: ComparedColumn[];
  leftOut: LeftOutColumn[];
  /** For an upsert: its keys, in the form in which the sink tells them apart. */
  keys?: ComparedColumn[];
  pieces: Piece[];
}

/** The piece is gone or damaged, as opposed to out of reach. The message goes on from its name: "is gone". */
export class PieceLost extends Error {}

export function withoutOffset(instant: Cell): Cell {
  return { ticks: (instant as Instant).ticks, offsetMinutes: 0 };
}

export const NOT_IN_EVERY_OUTPUT = "not every output has it";

export function noLongerInSource(names: Iterable<string>): LeftOutColumn[] {
  return [...names].map((name) => ({ name, reason: "the source no longer gives it" }));
}

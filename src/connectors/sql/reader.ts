import type { Cell, Column, ColumnType } from "../../model/columns";
import type { TableName } from "../../model/names";
import type { Reading } from "../source";

/** Adds a parameter to the statement being built, and returns its placeholder. */
export type Bind = (value: string | number | bigint) => string;

export interface Statement {
  sql: string;
  parameters: unknown[];
}

export interface Field {
  name: string;
  declared: string;
  /** Undefined for a type that Tidemark cannot copy. */
  type: ColumnType | undefined;
  native?: Column["native"];
  /** Whether the driver puts U+FFFD in place of bytes that are not valid text. */
  replacesInvalidText?: boolean;
  /** Turns a value that is not null from the driver's form into a cell. */
  decode(value: unknown): Cell;
}

export interface Cursor {
  fields: Field[];
  chunks: AsyncIterable<unknown[][]>;
  close(): Promise<void>;
}

/** What differs between engines when reading. */
export interface Reader {
  quote(name: string): string;
  /** Positions count from 1. */
  placeholder(position: number): string;
  tableReference(name: TableName): string;
  /** `select columns rest`, limited to one row. */
  selectFirst(columns: string, rest: string): string;
  /** The present time in UTC. */
  clock: string;
  /** The expression by which a watermark column is ordered. */
  ordered(column: Column, bind: Bind): string;
  /** A watermark, given as text, in a form that compares exactly with `ordered`. */
  bound(column: Column, watermark: string, bind: Bind): string;
  /** Lowers the highest watermark to where no open transaction can still commit below it; null if that is not above `low`. */
  settled?(column: Column, low: string | null, highest: string): Promise<string | null>;
  open(statement: Statement, reading: Reading): Promise<Cursor>;
  close(): Promise<void>;
}

export function doubleQuote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

const CHUNK_BYTES = 2 ** 20;
const BYTES_PER_VALUE = 16;

/** Gathers a driver's rows into chunks bounded in bytes, however wide a row is. */
export class RowChunker {
  private rows: unknown[][] = [];
  private bytes = 0;

  /** Returns true when the chunk is full. */
  add(row: unknown[]): boolean {
    this.rows.push(row);
    for (const value of row) {
      this.bytes += BYTES_PER_VALUE + (typeof value === "string" || value instanceof Uint8Array ? value.length : 0);
    }
    return this.bytes >= CHUNK_BYTES;
  }

  take(): unknown[][] {
    const { rows } = this;
    this.rows = [];
    this.bytes = 0;
    return rows;
  }
}

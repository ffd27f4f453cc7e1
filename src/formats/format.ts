import type { Rows } from "../model/batches";
import type { Column } from "../model/columns";

export const FORMAT_NAMES = ["parquet", "csv"] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

/** Encodes rows as the bytes of one file, holding only a bounded part of them at a time. */
export type Encoder = (rows: Rows) => AsyncIterable<Uint8Array>;

export async function loadEncoder(format: FormatName): Promise<Encoder> {
  return format === "csv" ? (await import("./csv")).encodeCsv : (await import("./parquet")).encodeParquet;
}

/** One version of a file, open for reading. */
export interface StoredFile {
  size: number;
  read(start: number, length: number): Promise<Buffer>;
}

/** Reads what an `Encoder` wrote, holding only a bounded part of it at a time. CSV's columns are all text. */
export interface Decoder {
  columns(file: StoredFile): Promise<Column[]>;
  rows(file: StoredFile): Promise<Rows>;
}

/** The bytes are not a file of this format. The message never quotes them. */
export class DamagedFile extends Error {}

export async function loadDecoder(format: FormatName): Promise<Decoder> {
  return format === "csv"
    ? (await import("./csv-decoder")).csvDecoder
    : (await import("./parquet-decoder")).parquetDecoder;
}

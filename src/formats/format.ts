import type { Rows } from "../model/batches";

export const FORMAT_NAMES = ["parquet", "csv"] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

/** Encodes rows as the bytes of one file, holding only a bounded part of them at a time. */
export type Encoder = (rows: Rows) => AsyncIterable<Uint8Array>;

export async function loadEncoder(format: FormatName): Promise<Encoder> {
  return format === "csv" ? (await import("./csv")).encodeCsv : (await import("./parquet")).encodeParquet;
}

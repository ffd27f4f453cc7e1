import type { Ledger } from "./ledger";
import type { SourceSchema } from "./source-schemas";

/** Where an object's copies have got to. */
export interface Progress {
  /** The number of the last sealed output. */
  sequence: number;
  /** The last watermark that a copy reached. */
  watermark: string | null;
  schema?: SourceSchema;
}

export async function readProgress(ledger: Ledger, objectId: number): Promise<Progress> {
  const row = await ledger.query((db) =>
    db
      .selectFrom("objects")
      .select(["sequence_number", "watermark", "source_schema"])
      .where("id", "=", objectId)
      .executeTakeFirst(),
  );
  return {
    sequence: row?.sequence_number ?? 0,
    watermark: row?.watermark ?? null,
    schema: row?.source_schema ? JSON.parse(row.source_schema) : undefined,
  };
}

import type { Ledger } from "./ledger";
import type { Memory } from "./memory";
import type { SealedCopy } from "./seals";
import type { SourceSchema } from "./source-schemas";

/** Where an object's copies have got to. */
export interface Progress {
  /** The number of the last sealed output. */
  sequence: number;
  /** The last watermark that a copy reached. */
  watermark: string | null;
  /** Absent until a copy is recorded. */
  schema?: SourceSchema;
  memory?: Memory;
  /** Where a sealed copy waits to be published. */
  sealedOutput?: string;
}

export async function readProgress(ledger: Ledger, objectId: number): Promise<Progress> {
  const row = await ledger.query((db) =>
    db
      .selectFrom("objects")
      .select(["sequence_number", "watermark", "source_schema", "memory", "sealed"])
      .where("id", "=", objectId)
      .executeTakeFirst(),
  );
  return {
    sealedOutput: row?.sealed ? (JSON.parse(row.sealed) as SealedCopy).prepared?.output : undefined,
    sequence: row?.sequence_number ?? 0,
    watermark: row?.watermark ?? null,
    schema: row?.source_schema ? JSON.parse(row.source_schema) : undefined,
    memory: row?.memory ? JSON.parse(row.memory) : undefined,
  };
}

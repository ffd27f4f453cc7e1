import { sql } from "kysely";
import type { Bounds, TimeSpan } from "../model/watermarks";
import type { Ledger } from "./ledger";
import { type AttemptKey, type Db, flag, type RunKind } from "./tables";

/** What one copy published, and for which range it answers. */
export interface Output {
  fence: number;
  kind: RunKind;
  /** Shared by the outputs that one source gave to one target, loaded in one way. */
  series: string;
  /** Both are absent if the copy found no rows to send. */
  location?: unknown;
  name?: string;
  /** Only that one reads the rows with no watermark. */
  isFirstLoad: boolean;
  /** The stored watermark before and after the copy. A full load and a repair have none, and a backfill has its step's. */
  range?: { start: string | null; end: string | null };
  rows: number;
}

/** For the audit trail. */
interface Provenance extends AttemptKey {
  /** What was read, with any lookback. */
  window?: Bounds;
  times?: TimeSpan;
}

export async function addOutput(ledger: Ledger, db: Db, objectId: number, output: Output & Provenance): Promise<void> {
  const { window, times } = output;
  const { fromSlot } = ledger.database;
  await db
    .insertInto("outputs")
    .values({
      object_id: objectId,
      fence: output.fence,
      kind: output.kind,
      run_id: output.runId,
      attempt: output.attempt,
      window_low: window?.low,
      includes_low: flag(window?.includesLow ?? false),
      window_high: window?.high,
      earliest_time: times && fromSlot(sql.val(times.earliest)),
      latest_time: times && fromSlot(sql.val(times.latest)),
      series: output.series,
      location: JSON.stringify(output.location),
      first_load: flag(output.isFirstLoad),
      output_name: output.name,
      range_start: output.range?.start,
      range_end: output.range?.end,
      row_count: output.rows,
      published_at: ledger.now(),
    })
    .execute();
}

/** Newest first. */
export async function listOutputs(ledger: Ledger, objectId: number, series: string, most?: number): Promise<Output[]> {
  const rows = await ledger.query((db) => {
    const query = db
      .selectFrom("outputs")
      .selectAll()
      .where("object_id", "=", objectId)
      .where("series", "=", series)
      .orderBy("fence", "desc");
    return (most === undefined ? query : ledger.database.first(query, most)).execute();
  });
  return rows.map(({ range_start: start, range_end: end, ...row }) => ({
    fence: row.fence,
    kind: row.kind,
    series,
    location: row.location === null ? undefined : JSON.parse(row.location),
    name: row.output_name ?? undefined,
    isFirstLoad: row.first_load === 1,
    range: start === null && end === null ? undefined : { start, end },
    rows: Number(row.row_count),
  }));
}

/** Where the published windows ended that began at this stored watermark. */
export async function windowEnds(ledger: Ledger, objectId: number, start: string | null): Promise<(string | null)[]> {
  const rows = await ledger.query((db) =>
    db
      .selectFrom("outputs")
      .select("range_end")
      .where("object_id", "=", objectId)
      .where("range_start", start === null ? "is" : "=", start)
      .where("location", "is not", null)
      .execute(),
  );
  return rows.map((row) => row.range_end);
}

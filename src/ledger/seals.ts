import { sql } from "kysely";
import type { Prepared } from "../connectors/sink";
import type { WatermarkMove } from "../control/stored-watermark";
import type { Bounds, TimeSpan } from "../model/watermarks";
import { recordStep } from "./backfills";
import { moveWatermark, writeTwoColumns } from "./control-rows";
import { copyRow, heldObject, type Lease, LeaseLost, RELEASED } from "./leases";
import { changed, type Ledger } from "./ledger";
import { keepOnlyPages, type Memory } from "./memory";
import { addOutput, type Output } from "./outputs";
import type { Progress } from "./progress";
import type { SourceSchema } from "./source-schemas";
import { removeSplit } from "./splits";
import { type AttemptKey, type Db, flag, type RunKind } from "./tables";

/** All that finishing a copy takes, without its source or its row. Stored as JSON: later releases must read it. */
export interface SealedCopy extends AttemptKey {
  /** Of the claim that sealed it. */
  fence: number;
  kind: RunKind;
  sink: string;
  /** A digest of where the row sent it. */
  target: string;
  series: string;
  /** Absent if there is nothing to publish. */
  prepared?: Prepared<unknown>;
  sequence: number;
  /** ISO 8601, in UTC. */
  readAt: string;
  rows: number;
  /** Absent if it was read as one. */
  parts?: number;
  bytes: number;
  window?: Bounds;
  times?: TimeSpan;
  /** Set for a step of a backfill. */
  step?: { hasMore: boolean };
  /** What is loaded once this copy is. Absent if it adds no range. */
  loaded?: Progress["loaded"];
  range?: Output["range"];
  isFirstLoad: boolean;
  move?: WatermarkMove;
  /** The highest that this source's copies have reached. */
  watermark: string | null;
  schema: SourceSchema;
  /** Null: what was remembered no longer holds. Absent: nothing was, or is. */
  memory?: Memory | null;
  warnings: string[];
  timeoutSeconds: number;
}

/** The point of no return: from here on the copy is finished by whoever holds the object, never discarded. */
export function seal(ledger: Ledger, lease: Lease, sealed: SealedCopy): Promise<void> {
  const values = {
    sealed: JSON.stringify(sealed),
    sequence_number: sealed.sequence,
    lease_until: ledger.leaseEnd(),
    reading: null,
  };
  // This write is what a cancel waits for, or loses to.
  const noteRead = (db: Db): Promise<boolean> =>
    changed(copyRow(db, lease).where("status", "=", "running").set({ read_at: sealed.readAt }));
  return ledger.transaction(async (db) => {
    if (!(await changed(heldObject(db, lease).set(values))) || !(await noteRead(db))) throw new LeaseLost();
    if (sealed.parts) await removeSplit(db, lease.objectId);
  });
}

/** Whether this holder's seal stands, after an error has left that in doubt. */
export async function isSealed(ledger: Ledger, { objectId, fence }: Lease): Promise<boolean> {
  const row = await ledger.query((db) =>
    db.selectFrom("objects").select("sealed").where("id", "=", objectId).executeTakeFirst(),
  );
  return typeof row?.sealed === "string" && (JSON.parse(row.sealed) as SealedCopy).fence === fence;
}

/** Gives up a sealed copy that can no longer be published. */
export async function dropSeal(ledger: Ledger, lease: Lease): Promise<void> {
  if (!(await ledger.query((db) => changed(heldObject(db, lease).set({ sealed: null }))))) throw new LeaseLost();
}

/** Marks the object done in the sealed copy's own run, unless it has been forced since. Returns the attempt to credit. */
async function markDone(ledger: Ledger, db: Db, objectId: number, { runId, attempt }: SealedCopy): Promise<number> {
  const done = db
    .updateTable("run_objects")
    .set({ done: 1, lookback_seconds: null })
    .where("run_id", "=", runId)
    .where("object_id", "=", objectId);
  if (!(await changed(done.where("forced_in", "<=", attempt)))) return attempt;

  const shown = await db
    .selectFrom("objects")
    .select(["shown_run_id", "shown_slot"])
    .where("id", "=", objectId)
    .executeTakeFirstOrThrow();
  if (shown.shown_run_id === runId) {
    const slot = shown.shown_slot;
    await writeTwoColumns(ledger, db, [objectId], { slot, success: false }, { slot, success: true });
    await db.updateTable("objects").set({ shown_success: 1 }).where("id", "=", objectId).execute();
  }
  const { latest } = await db
    .selectFrom("copies")
    .select(sql<number>`max(${sql.ref("attempt")})`.as("latest"))
    .where("run_id", "=", runId)
    .where("attempt", ">=", attempt)
    .where("object_id", "=", objectId)
    .executeTakeFirstOrThrow();
  return latest;
}

/**
 * Records a published copy in one transaction: the ledger's success, the watermark and the two columns.
 * Without `succeeds`, the object is still to be copied in its run.
 * Returns true if that finished the lease's own copy, and then releases the lease.
 */
export function record(ledger: Ledger, lease: Lease, sealed: SealedCopy, succeeds: boolean): Promise<boolean> {
  const { objectId } = lease;
  const { runId, move, window, prepared, isFirstLoad, memory, step } = sealed;
  const schema = JSON.stringify(sealed.schema);
  const progress = {
    sealed: null,
    watermark: sealed.watermark,
    // Until a load has stored a schema, the next is the first load, which also reads the rows with no watermark.
    source_schema: step ? sql<string>`case when ${sql.ref("source_schema")} is not null then ${schema} end` : schema,
    loaded: JSON.stringify(sealed.loaded),
    loaded_at: sealed.kind === "load" && succeeds ? sealed.readAt : undefined,
    offered_schema: null,
    memory: memory ? JSON.stringify(memory) : step ? undefined : null,
  };
  return ledger.transaction(async (db) => {
    if (!(await changed(heldObject(db, lease).where("sealed", "is not", null).set(progress)))) throw new LeaseLost();
    // A range without rows is kept too, or `verify` would never look for late rows in it.
    if (prepared || move || isFirstLoad || (step && window?.low !== window?.high)) {
      const { location, output: name } = prepared ?? {};
      await addOutput(ledger, db, objectId, { ...sealed, location, name });
    }
    if (memory !== undefined) await keepOnlyPages(db, objectId, memory?.pages ?? []);
    if (step) return recordStep(ledger, db, lease, sealed, succeeds);
    if (move) await moveWatermark(ledger, db, objectId, move);
    const attempt = succeeds ? await markDone(ledger, db, objectId, sealed) : sealed.attempt;
    const isOwn = runId === lease.runId && attempt === lease.attempt;
    // This row is about to describe the copy from the new source.
    if (isOwn && !succeeds) return false;
    await copyRow(db, { runId, attempt, objectId })
      .set({
        status: "copied",
        error: null,
        finished_at: ledger.now(),
        read_at: sealed.readAt,
        window_low: window?.low,
        includes_low: flag(window?.includesLow ?? false),
        window_high: window?.high,
        row_count: sealed.rows,
        byte_count: sealed.bytes,
        warnings: sealed.warnings.join("\n") || undefined,
        output_name: sealed.prepared?.output,
      })
      .execute();
    if (isOwn) await heldObject(db, lease).set(RELEASED).execute();
    return isOwn;
  });
}

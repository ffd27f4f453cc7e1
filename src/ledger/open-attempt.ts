import { Refusal } from "../model/errors";
import { type AttemptRow, endAttempt, isLive, selectAttempts } from "./attempts";
import { readTwoColumns, writeTwoColumns } from "./control-rows";
import { adoptWaitingEdits, sameColumns, storeEdits } from "./hand-edits";
import type { Ledger } from "./ledger";
import { type Intent, type PlannedObject, planOpening, readStanding, type Standing } from "./opening-plan";
import { addRuns, type Run } from "./runs";
import { type AttemptKey, type Db, flag, groupBy, inChunks } from "./tables";

export interface Opening extends Intent {
  /** Opening twice with one token gives the same attempt. */
  token: string;
  startedBy: string;
  process?: string;
}

async function supersede(ledger: Ledger, db: Db, run: Run, last: AttemptRow): Promise<void> {
  if (isLive(last)) {
    const message = `Run ${run.id} is already running, as attempt ${last.attempt}. Wait for it, or cancel it.`;
    throw new Refusal(message, "conflict", run.id);
  }
  await endAttempt(ledger, db, { runId: run.id, attempt: last.attempt }, "interrupted");
}

async function listObjects(
  db: Db,
  { runId, attempt }: AttemptKey,
  plan: PlannedObject[],
  standing: Standing,
  force: boolean,
): Promise<void> {
  const forced = force ? { forced_in: attempt } : {};
  for (const chunk of inChunks(plan.filter(({ id }) => !standing.listed.has(id)))) {
    const rows = chunk.map(({ id, name, done, lookbackSeconds }) => ({
      run_id: runId,
      object_id: id,
      name,
      done: flag(done),
      attempt,
      forced_in: 0,
      lookback_seconds: lookbackSeconds ?? null,
      ...forced,
    }));
    await db.insertInto("run_objects").values(rows).execute();
  }
  const ofRun = db.updateTable("run_objects").where("run_id", "=", runId);
  const known = plan.filter(({ id }) => standing.listed.has(id));
  for (const group of groupBy(known, (object) => [object.done, object.lookbackSeconds])) {
    for (const ids of inChunks(group.map(({ id }) => id))) {
      await ofRun
        .where("object_id", "in", ids)
        .set({ done: flag(group[0].done), lookback_seconds: group[0].lookbackSeconds ?? null, attempt, ...forced })
        .execute();
    }
  }
  // Mending a row often changes its table's name.
  const stored = await db.selectFrom("run_objects").select(["object_id", "name"]).where("run_id", "=", runId).execute();
  const names = new Map(stored.map((row) => [row.object_id, row.name]));
  for (const { id, name, done } of known) {
    if (!done && names.get(id) !== name) await ofRun.where("object_id", "=", id).set({ name }).execute();
  }
  const copies = plan
    .filter((object) => !object.done)
    .map(({ id }, position) => ({ run_id: runId, attempt, object_id: id, position, status: "pending" as const }));
  for (const chunk of inChunks(copies)) await db.insertInto("copies").values(chunk).execute();
}

async function showInColumns(ledger: Ledger, db: Db, plan: PlannedObject[], standing: Standing): Promise<void> {
  for (const chunk of inChunks(plan.filter(({ id }) => !standing.shown.has(id)))) {
    await db
      .insertInto("objects")
      .values(chunk.map(({ id }) => ({ id })))
      .execute();
  }
  const outdated = plan.filter(({ id, shown, columns }) => {
    const stored = standing.shown.get(id);
    return stored?.runId !== shown.runId || !sameColumns(stored, shown) || !sameColumns(columns, shown);
  });
  for (const group of groupBy(outdated, ({ columns, shown }) => [columns, shown])) {
    const [{ columns, shown }] = group;
    const ids = group.map(({ id }) => id);
    const values = { shown_run_id: shown.runId, shown_slot: shown.slot, shown_success: flag(shown.success) };
    for (const chunk of inChunks(ids)) await db.updateTable("objects").set(values).where("id", "in", chunk).execute();
    if (!sameColumns(columns, shown)) await writeTwoColumns(ledger, db, ids, columns, shown);
  }
}

/** Opens the run's next attempt, and fixes its list of objects. Refuses while another attempt is live. */
export function openAttempt(ledger: Ledger, opening: Opening): Promise<AttemptKey> {
  const { run, selection, token, force } = opening;
  return ledger.exclusively(async (db) => {
    // Locks the objects: a copy recorded between the reads below would look like a hand edit.
    for (const ids of inChunks(selection.objects.map(({ id }) => id))) {
      await db
        .updateTable("objects")
        .set((row) => ({ fence: row.ref("fence") }))
        .where("id", "in", ids)
        .execute();
    }

    const attempts = await selectAttempts(ledger, db).where("run_id", "=", run.id).orderBy("attempt").execute();
    const repeated = attempts.find((attempt) => attempt.token === token);
    if (repeated) return { runId: run.id, attempt: repeated.attempt };
    const last = attempts.at(-1);
    if (last?.status === "running") await supersede(ledger, db, run, last);
    const key = { runId: run.id, attempt: (last?.attempt ?? 0) + 1 };

    const standing = await readStanding(db, opening, await readTwoColumns(ledger, db));
    const plan = planOpening(opening, standing);

    await addRuns(ledger, db, [run]);
    await storeEdits(ledger, db, standing.edits);
    if (standing.edits.length + standing.waitingEdits.size > 0) {
      await adoptWaitingEdits(
        db,
        run.id,
        run.slot,
        plan.map(({ id }) => id),
      );
    }
    await db.updateTable("runs").set({ status: "running", attempt: key.attempt }).where("id", "=", run.id).execute();
    await db
      .insertInto("attempts")
      .values({
        run_id: run.id,
        attempt: key.attempt,
        token,
        status: "running",
        started_by: opening.startedBy,
        process: opening.process,
        forced: flag(force),
        lookback_seconds: opening.lookbackSeconds,
        listed: plan.length,
        skipped: plan.filter((object) => object.done).length,
        left_out: selection.leftOut.filter((id) => !standing.listed.get(id)?.done).length,
        lease_until: ledger.leaseEnd(),
        started_at: ledger.now(),
      })
      .execute();
    await listObjects(db, key, plan, standing, force);
    await showInColumns(ledger, db, plan, standing);
    return key;
  });
}

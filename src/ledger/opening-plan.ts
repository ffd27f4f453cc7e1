import type { SelectedObject, Selection } from "../control/selection";
import type { TwoColumns } from "./control-rows";
import { type Edit, noticeEdit, type Shown, waitingEdits, withFirstRuns } from "./hand-edits";
import type { Run } from "./runs";
import type { Db } from "./tables";

/** What the ledger holds that bears on opening an attempt of one run. Keys are object ids. */
export interface Standing {
  shown: Map<number, Shown>;
  done: Map<number, boolean>;
  waitingEdits: Map<number, boolean>;
  /** Made since the columns were last written. */
  edits: Edit[];
}

export type Reason = "new" | "not yet succeeded" | "forced" | "reopened by hand" | "succeeded" | "marked by hand";

export interface PlannedObject extends SelectedObject {
  done: boolean;
  reason: Reason;
  columns: TwoColumns;
  /** What the columns are to show, and for which run. */
  shown: Shown;
}

const NEVER_SHOWN: Shown = { runId: null, slot: null, success: false };

function noticeEdits({ objects }: Selection, columns: Map<number, TwoColumns>, shown: Map<number, Shown>): Edit[] {
  return objects.flatMap(
    ({ id }) => noticeEdit(id, columns.get(id) ?? NEVER_SHOWN, shown.get(id) ?? NEVER_SHOWN) ?? [],
  );
}

export function standingWithoutLedger(selection: Selection, columns: Map<number, TwoColumns>): Standing {
  return {
    shown: new Map(),
    done: new Map(),
    waitingEdits: new Map(),
    edits: noticeEdits(selection, columns, new Map()),
  };
}

export async function readStanding(
  db: Db,
  run: Run,
  selection: Selection,
  columns: Map<number, TwoColumns>,
): Promise<Standing> {
  const objects = await db
    .selectFrom("objects")
    .select(["id", "shown_run_id", "shown_slot", "shown_success"])
    .execute();
  const listed = await db
    .selectFrom("run_objects")
    .select(["object_id", "done"])
    .where("run_id", "=", run.id)
    .execute();
  const shown = new Map(
    objects.map((row) => [row.id, { runId: row.shown_run_id, slot: row.shown_slot, success: row.shown_success === 1 }]),
  );
  return {
    shown,
    done: new Map(listed.map((row) => [row.object_id, row.done === 1])),
    waitingEdits: await waitingEdits(db, run.slot),
    edits: await withFirstRuns(db, noticeEdits(selection, columns, shown)),
  };
}

function reasonFor(force: boolean, byHand: boolean | undefined, done: boolean | undefined): Reason {
  if (force) return "forced";
  if (byHand !== undefined && byHand !== (done ?? false)) return byHand ? "marked by hand" : "reopened by hand";
  if (done === undefined) return "new";
  return done ? "succeeded" : "not yet succeeded";
}

/** Decides, for each selected object, whether the attempt copies it and what its two columns show. */
export function planOpening(
  run: Run,
  selection: Selection,
  allColumns: Map<number, TwoColumns>,
  standing: Standing,
  force: boolean,
): PlannedObject[] {
  const edits = new Map(standing.edits.map((edit) => [edit.objectId, edit]));
  return selection.objects.map((object) => {
    const columns = allColumns.get(object.id) ?? NEVER_SHOWN;
    const edit = edits.get(object.id);
    const isOurs = edit && (edit.runId === run.id || (edit.runId === null && edit.slot === run.slot));
    const reason = reasonFor(
      force,
      isOurs ? edit.success : standing.waitingEdits.get(object.id),
      standing.done.get(object.id),
    );
    const done = reason === "succeeded" || reason === "marked by hand";

    // The columns follow the newest slot and, among triggers that share it, the run that came to the object last.
    const shownRunId = (edit ?? standing.shown.get(object.id))?.runId ?? null;
    const takesOver =
      columns.slot === null ||
      run.slot > columns.slot ||
      (run.slot === columns.slot && (shownRunId === run.id || !standing.done.has(object.id)));
    const shown = takesOver ? { runId: run.id, slot: run.slot, success: done } : { ...columns, runId: shownRunId };
    return { ...object, done, reason, columns, shown };
  });
}

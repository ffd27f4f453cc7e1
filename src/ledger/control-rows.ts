import { type Expression, type RawBuilder, sql } from "kysely";
import { type ControlRow, type RowSummary, SUMMARY_COLUMNS, TEXT_COLUMNS, type TextColumn } from "../control/row";
import type { Slot } from "../control/slots";
import { type WatermarkMove, withWatermarkMoved } from "../control/stored-watermark";
import { findByName } from "../model/names";
import { changed, type Ledger } from "./ledger";
import { NEVER } from "./migrations";
import { type Db, flag, inChunks } from "./tables";

/** `LastTriggeredTimestamp` and `IsLastTriggerSuccessful`. The slot is null in a row that has never run. */
export interface TwoColumns {
  slot: Slot | null;
  success: boolean;
}

function textOf({ database }: Ledger, column: TextColumn): RawBuilder<string | null> {
  return database.asText(sql.ref(column));
}

function slotColumn({ database }: Ledger): RawBuilder<Slot> {
  return sql`coalesce(${database.asSlot(sql.ref("LastTriggeredTimestamp"))}, ${sql.lit(NEVER)})`;
}

/** `'1'` is true in a bit, a boolean and an integer column alike. */
function successColumn(): RawBuilder<number> {
  return sql`case when ${sql.ref("IsLastTriggerSuccessful")} = '1' then 1 else 0 end`;
}

function successValue(success: boolean): Expression<string> {
  return sql.lit(String(flag(success)));
}

export async function readSummaries(ledger: Ledger): Promise<RowSummary[]> {
  const texts = SUMMARY_COLUMNS.map((column) => textOf(ledger, column).as(column));
  const rows = await ledger.query((db) =>
    db
      .selectFrom("control")
      .select(["Id as Id", "TaskId as TaskId", "CopyEnabled as CopyEnabled", ...texts])
      .execute(),
  );
  return rows.map((row) => ({ ...row, Id: Number(row.Id) }));
}

export async function readRow(ledger: Ledger, id: number): Promise<ControlRow> {
  const texts = TEXT_COLUMNS.map((column) => textOf(ledger, column).as(column));
  const row = await ledger.query((db) =>
    db.selectFrom("control").select(texts).where("Id", "=", id).executeTakeFirst(),
  );
  if (!row) throw new Error(`Row ${id} was deleted from the control table during the run. A rerun leaves it out.`);
  return { ...row, Id: id };
}

export async function readTwoColumns(ledger: Ledger, db: Db): Promise<Map<number, TwoColumns>> {
  const rows = await db
    .selectFrom("control")
    .select(["Id as id", slotColumn(ledger).as("slot"), successColumn().as("success")])
    .execute();
  return new Map(
    rows.map(({ id, slot, success }) => [Number(id), { slot: slot === NEVER ? null : slot, success: success === 1 }]),
  );
}

export async function hasTwoColumns({ database, control }: Ledger, db: Db): Promise<boolean> {
  const columns = (await database.findTable(control.name, db))?.columns ?? [];
  return ["LastTriggeredTimestamp", "IsLastTriggerSuccessful"].every((name) => findByName(columns, name, String));
}

/** Writes only rows that still hold `from`, so that a hand edit made meanwhile survives to be noticed. */
export async function writeTwoColumns(
  ledger: Ledger,
  db: Db,
  ids: number[],
  from: TwoColumns,
  to: TwoColumns,
): Promise<void> {
  for (const chunk of inChunks(ids)) {
    await db
      .updateTable("control")
      .set({
        LastTriggeredTimestamp: ledger.database.fromSlot(sql.val(to.slot ?? NEVER)),
        IsLastTriggerSuccessful: successValue(to.success),
      })
      .where("Id", "in", chunk)
      .where(slotColumn(ledger), "=", from.slot ?? NEVER)
      .where(successColumn(), "=", flag(from.success))
      .execute();
  }
}

/** Compares and sets the one key. Other keys that change meanwhile are kept, by starting over. False if the key has changed. */
export async function moveWatermark(ledger: Ledger, db: Db, id: number, move: WatermarkMove): Promise<boolean> {
  const cell = textOf(ledger, "DataLoadingBehaviorSettings");
  let refused: string | undefined;
  for (;;) {
    const before = (await db.selectFrom("control").select(cell.as("text")).where("Id", "=", id).executeTakeFirst())
      ?.text;
    const after = before && withWatermarkMoved(before, move);
    if (!after) return false;
    if (before === refused)
      throw new Error("The control table ignored the update of the watermark. Check its triggers and row security.");
    const update = db.updateTable("control").set({ DataLoadingBehaviorSettings: after }).where("Id", "=", id);
    if (await changed(update.where(cell, "=", before))) return true;
    refused = before;
  }
}

/** Each row's `DataLoadingBehaviorSettings`. */
export async function readLoadingSettings(ledger: Ledger): Promise<Map<number, string | null>> {
  const cell = textOf(ledger, "DataLoadingBehaviorSettings").as("cell");
  const rows = await ledger.query((db) => db.selectFrom("control").select(["Id as id", cell]).execute());
  return new Map(rows.map(({ id, cell }) => [Number(id), cell]));
}

/** Each sink that rows name, with the pipeline of those rows. */
export async function readSinkNames(ledger: Ledger): Promise<{ pipeline: string | null; name: string | null }[]> {
  if (!ledger.settings.table) return [];
  const pipeline = textOf(ledger, "TopLevelPipelineName").as("pipeline");
  const name = textOf(ledger, "SinkConnectionSettingsName").as("name");
  return ledger.query((db) => db.selectFrom("control").select([pipeline, name]).distinct().execute());
}

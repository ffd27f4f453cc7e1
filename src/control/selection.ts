import { parse } from "jsonc-parser";
import type { Trigger } from "../config/config";
import { listed, Refusal } from "../model/errors";
import { sameName } from "../model/names";
import { objectName } from "./copy-object";
import type { RowSummary } from "./row";

export interface SelectedObject {
  id: number;
  name: string;
}

export interface Selection {
  /** In the order in which they are to start. */
  objects: SelectedObject[];
  /** The trigger's other objects, which `only` leaves out. */
  leftOut: number[];
}

/** ADF only searches this cell as text, so people also write bare, quoted and comma-separated names. */
export function triggerNames(cell: string | null): string[] {
  const errors: [] = [];
  const value: unknown = parse(cell ?? "", errors, { allowTrailingComma: true });
  const names =
    errors.length === 0 && Array.isArray(value) ? value.map(String) : (cell ?? "").split(/[[\]"'‘’“”,;\r\n]/);
  return names.map((name) => name.trim()).filter(Boolean);
}

function isEnabled(row: RowSummary): boolean {
  return /^(1|true)$/i.test(String(row.CopyEnabled));
}

/** TaskId ascending with NULL first, then Id descending: the order in which ADF really runs. */
function adfOrder(a: RowSummary, b: RowSummary): number {
  return (a.TaskId ?? Number.MIN_SAFE_INTEGER) - (b.TaskId ?? Number.MIN_SAFE_INTEGER) || b.Id - a.Id;
}

function namesInUse(rows: RowSummary[]): string {
  return listed(
    new Set(
      rows
        .filter(isEnabled)
        .flatMap((row) => triggerNames(row.TriggerName))
        .sort(),
    ),
  );
}

function nothingSelected(trigger: Trigger, all: RowSummary[], ofPipeline: RowSummary[]): Refusal {
  const fault = `Trigger "${trigger.name}" selects nothing`;
  if (ofPipeline.length > 0) {
    return new Refusal(
      `${fault}: no row with CopyEnabled = 1 lists it in TriggerName. Names in use: ${namesInUse(ofPipeline)}.`,
    );
  }
  const pipelines = new Set(all.flatMap((row) => row.TopLevelPipelineName || []));
  return new Refusal(
    `${fault}: no row has the TopLevelPipelineName "${trigger.pipeline.name}". Names in use: ${listed(pipelines)}.`,
  );
}

export function selectObjects(rows: RowSummary[], trigger: Trigger, only?: number[]): Selection {
  const ofPipeline = rows.filter((row) => sameName(row.TopLevelPipelineName?.trim() ?? "", trigger.pipeline.name));
  const isNamed = (row: RowSummary): boolean =>
    triggerNames(row.TriggerName).some((name) => sameName(name, trigger.name));
  const selected = ofPipeline
    .filter((row) => isEnabled(row) && (trigger.select === "all" || isNamed(row)))
    .sort(adfOrder);
  if (selected.length === 0) throw nothingSelected(trigger, rows, ofPipeline);

  const ids = new Set(selected.map((row) => row.Id));
  if (ids.size < selected.length) throw new Refusal("Two rows of the control table have the same Id. Make Id unique.");
  const strangers = only?.filter((id) => !ids.has(id)) ?? [];
  if (strangers.length > 0) {
    const known = [...ids].sort((a, b) => a - b).map(String);
    throw new Refusal(
      `Trigger "${trigger.name}" selects no row with Id ${listed(strangers.map(String))}. Its ids: ${listed(known)}.`,
    );
  }
  const wanted = new Set(only ?? ids);
  return {
    objects: selected.filter((row) => wanted.has(row.Id)).map((row) => ({ id: row.Id, name: objectName(row) })),
    leftOut: [...ids].filter((id) => !wanted.has(id)),
  };
}

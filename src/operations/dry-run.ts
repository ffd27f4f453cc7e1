import type { Trigger } from "../config/config";
import { parseObject } from "../control/copy-object";
import { selectObjects } from "../control/selection";
import type { Slot } from "../control/slots";
import { planCopy } from "../copy/plan";
import type { Workspace } from "../copy/workspace";
import { hasTwoColumns, readRow, readSummaries, readTwoColumns } from "../ledger/control-rows";
import type { ObjectReport } from "../ledger/history";
import { hasLedger } from "../ledger/migrate";
import { planOpening, type Reason, readStanding, standingWithoutLedger } from "../ledger/opening-plan";
import { readProgress } from "../ledger/progress";
import { runOf } from "../ledger/runs";
import { type RunOrder, requireTrigger } from "../orchestration/open-run";

export interface ObjectPreview extends ObjectReport {
  reason: Reason;
}

export interface DryRunReport {
  runId: string;
  triggerName: string;
  targetTriggerTimestamp: Slot;
  dryRun: true;
  /** `failed` if an object would fail before its first row. */
  status: "succeeded" | "failed";
  objects: ObjectPreview[];
}

async function previewCopy(
  workspace: Workspace,
  trigger: Trigger,
  order: RunOrder,
  objectId: number,
  ledgerExists: boolean,
): Promise<Pick<ObjectReport, "status" | "window" | "error">> {
  const ledger = await workspace.ledger();
  try {
    const object = parseObject(await readRow(ledger, objectId), trigger.pipeline);
    const request = {
      object,
      lookback: { ofRun: order.lookbackSeconds, ofTrigger: trigger.lookbackSeconds },
      progress: ledgerExists ? await readProgress(ledger, objectId) : { sequence: 0, watermark: null },
      staging: { owner: "dry-run", fence: 0 },
    };
    const { window } = await planCopy(
      workspace.connections,
      request,
      AbortSignal.timeout(object.timeoutSeconds * 1_000),
    );
    return { status: "pending", window: window && { low: window.low, high: window.high } };
  } catch (error) {
    return { status: "failed", error: workspace.explain(error) };
  }
}

/** Says what an order would do. Writes nothing, not even the ledger. */
export async function dryRun(workspace: Workspace, order: RunOrder): Promise<DryRunReport> {
  const trigger = requireTrigger(workspace.config, order.triggerName);
  const ledger = await workspace.ledger();
  const run = runOf(trigger, order.slot);
  const selection = selectObjects(await readSummaries(ledger), trigger, order.only);
  const ledgerExists = await hasLedger(ledger);
  const plan = await ledger.query(async (db) => {
    const columns = (await hasTwoColumns(ledger, db)) ? await readTwoColumns(ledger, db) : new Map();
    const standing = ledgerExists
      ? await readStanding(db, run, selection, columns)
      : standingWithoutLedger(selection, columns);
    return planOpening(run, selection, columns, standing, order.force ?? false);
  });

  const objects: ObjectPreview[] = [];
  for (const { id, name, done, reason } of plan.sort((a, b) => a.id - b.id)) {
    const preview = done
      ? { status: "skipped" as const }
      : await previewCopy(workspace, trigger, order, id, ledgerExists);
    objects.push({ id, name, ...preview, reason });
  }
  const status = objects.some((object) => object.status === "failed") ? "failed" : "succeeded";
  return { runId: run.id, triggerName: trigger.name, targetTriggerTimestamp: run.slot, dryRun: true, status, objects };
}

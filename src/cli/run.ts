import type { CopyOutcome } from "../copy/copy-object";
import type { Workspace } from "../copy/workspace";
import { Refusal } from "../model/errors";
import { dryRun } from "../operations/dry-run";
import { isEarly, orderRetryOfRun, orderRetryOfTrigger, orderRun } from "../operations/orders";
import { runHere } from "../operations/run-here";
import type { RunOrder } from "../orchestration/open-run";
import { untilInterrupted } from "./interrupt";
import { EXIT_FAILED, type Flags, type Outcome, progress } from "./outcome";
import { columns, countByStatus, countsText, failureLines, retryHint, rowCount, windowText } from "./text";
import { withWorkspace } from "./with-workspace";

interface RunFlags extends Flags {
  trigger: string;
  timestamp?: string;
  watermarkIncrement?: string;
  only?: string[];
  force?: boolean;
  dryRun?: boolean;
}

interface RetryFlags extends Flags {
  trigger?: string;
  run?: string;
}

export function showCopy(outcome: CopyOutcome): void {
  if (outcome.status === "failed") progress(`  failed  ${outcome.name}`);
  if (outcome.status !== "copied") return;
  progress(`  copied  ${outcome.name}, ${rowCount(outcome.rows)}`);
  for (const warning of outcome.warnings) progress(`          Warning: ${warning}`);
}

async function attempt(workspace: Workspace, order: RunOrder, flags: Flags, beginWork: () => void): Promise<Outcome> {
  const report = await untilInterrupted((signal) => {
    signal.addEventListener("abort", () => workspace.hurry());
    return runHere(workspace, order, {
      signal,
      onCopy: showCopy,
      onOpen({ runId, triggerName, slot, attempt }) {
        beginWork();
        progress(`${triggerName}, slot ${slot}, attempt ${attempt} (${runId})`);
      },
    });
  });

  const summary = `${report.triggerName} ${report.status}: ${countsText(countByStatus(report.objects))}.`;
  if (report.objects.every((object) => object.status === "skipped") && report.status === "succeeded")
    return {
      json: report,
      lines: [summary, "All had already succeeded for this slot. To copy again, use run --force."],
    };
  if (report.status === "succeeded") return { json: report, lines: [summary] };
  const lines = [summary, ...failureLines(report.objects), retryHint(report.runId, flags)];
  return { json: report, lines, error: report.error, exitCode: EXIT_FAILED };
}

async function preview(workspace: Workspace, order: RunOrder): Promise<Outcome> {
  const report = await dryRun(workspace, order);
  const verbs: Record<string, string> = { pending: "would copy", skipped: "would skip", failed: "would fail" };
  const rows = report.objects.map((object) => {
    const { id, name, status, reason, error, warnings = [] } = object;
    return [
      verbs[status] ?? status,
      String(id),
      name,
      reason,
      [error ?? windowText(object), ...warnings].join("  ").trim(),
    ];
  });
  const lines = [
    `${report.triggerName}, slot ${report.targetTriggerTimestamp}: a dry run, which wrote nothing`,
    ...columns([["ACTION", "ID", "OBJECT", "WHY", "DETAIL"], ...rows], "  "),
  ];
  return { json: report, lines, exitCode: report.status === "failed" ? EXIT_FAILED : 0 };
}

export function run(flags: RunFlags): Promise<Outcome> {
  const request = {
    triggerName: flags.trigger,
    timestamp: { label: "--timestamp", value: flags.timestamp },
    increment: { label: "--watermark-increment", value: flags.watermarkIncrement },
    only: { label: "--only", value: flags.only },
    force: flags.force,
  };
  return withWorkspace(flags, (workspace, beginWork) => {
    const order = orderRun(workspace, request, "cli run");
    if (isEarly(workspace, order))
      progress(`Warning: slot ${order.slot} has not begun. When it does, what succeeded early is skipped.`);
    return flags.dryRun ? preview(workspace, order) : attempt(workspace, order, flags, beginWork);
  });
}

function orderRetry(workspace: Workspace, { trigger, run }: RetryFlags): Promise<RunOrder> {
  if (run !== undefined) return orderRetryOfRun(workspace, run, "cli retry");
  if (trigger !== undefined) return orderRetryOfTrigger(workspace, trigger, "cli retry");
  throw new Refusal("retry needs to know which run. Add --trigger NAME or --run ID.");
}

export function retry(flags: RetryFlags): Promise<Outcome> {
  return withWorkspace(flags, async (workspace, beginWork) =>
    attempt(workspace, await orderRetry(workspace, flags), flags, beginWork),
  );
}

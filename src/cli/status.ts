import { type TriggerStatus, triggerStatuses } from "../operations/status";
import { graphStatuses } from "../operations/task-history";
import type { Flags, Outcome } from "./outcome";
import { graphStatusLines } from "./task-status";
import { columns, countsText, failureLines, retryHint } from "./text";
import { withWorkspace } from "./with-workspace";

function tableRow({ triggerName, lastRun, nextOccurrence, timeZone }: TriggerStatus): string[] {
  return [
    triggerName,
    lastRun?.targetTriggerTimestamp ?? "-",
    lastRun?.status ?? "never run",
    countsText(lastRun?.attempts.at(-1)?.counts ?? {}) || "-",
    nextOccurrence ? `${nextOccurrence} ${timeZone}` : "-",
  ];
}

const ENDINGS: Record<string, string> = {
  failed: "failed",
  cancelled: "was cancelled",
  interrupted: "was interrupted: the process that ran it stopped",
  incomplete: "is incomplete: it was run for only some of its objects",
  missed: "was missed: the app was not running when it was due",
};

function advice({ triggerName, lastRun, failures }: TriggerStatus, flags: Flags): string[] {
  if (!lastRun || lastRun.status === "succeeded") return [];
  const { status, runId } = lastRun;
  if (status === "running") return ["", `${triggerName} is running as ${runId}.`, ...failureLines(failures)];
  const ending = ENDINGS[status] ?? "did not succeed";
  return ["", `${triggerName} ${ending}.`, ...failureLines(failures), retryHint(runId, flags)];
}

export function status(flags: Flags): Promise<Outcome> {
  return withWorkspace(flags, async (workspace) => {
    const triggers = await triggerStatuses(workspace);
    const graphs = await graphStatuses(workspace);
    const table = columns([["TRIGGER", "SLOT", "STATUS", "OBJECTS", "NEXT"], ...triggers.map(tableRow)]);
    const lines = triggers.length > 0 ? [...table, ...triggers.flatMap((trigger) => advice(trigger, flags))] : [];
    if (graphs.length > 0) lines.push(...(lines.length > 0 ? [""] : []), ...graphStatusLines(graphs, flags));
    if (lines.length === 0) lines.push(`No runs yet, and ${workspace.config.file} has no triggers.`);
    return { json: { triggers, graphs }, lines };
  });
}

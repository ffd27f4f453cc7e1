import { type TriggerStatus, triggerStatuses } from "../operations/status";
import type { Flags, Outcome } from "./outcome";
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

function advice({ triggerName, lastRun, failures }: TriggerStatus, flags: Flags): string[] {
  if (!lastRun || lastRun.status === "succeeded") return [];
  if (lastRun.status === "running")
    return ["", `${triggerName} is running as ${lastRun.runId}.`, ...failureLines(failures)];
  return ["", `${triggerName} did not succeed.`, ...failureLines(failures), retryHint(lastRun.runId, flags)];
}

export function status(flags: Flags): Promise<Outcome> {
  return withWorkspace(flags, async (workspace) => {
    const triggers = await triggerStatuses(workspace);
    const table = columns([["TRIGGER", "SLOT", "STATUS", "OBJECTS", "NEXT"], ...triggers.map(tableRow)]);
    return { json: { triggers }, lines: [...table, ...triggers.flatMap((trigger) => advice(trigger, flags))] };
  });
}

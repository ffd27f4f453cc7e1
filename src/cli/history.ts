import type { ObjectReport, RunSummary } from "../ledger/history";
import { formatDuration } from "../model/durations";
import { describeRun, findRuns, parseLimit, type RunDetail } from "../operations/history";
import type { Flags, Outcome } from "./outcome";
import { columns, countsText, rowCount, utc, windowText } from "./text";
import { withWorkspace } from "./with-workspace";

interface HistoryFlags extends Flags {
  trigger?: string;
  limit?: string;
  run?: string;
}

function runLines(run: RunSummary): string[] {
  const attempts = run.attempts.map(({ attempt, status, startedAt, startedBy, forced, lookbackSeconds, counts }) => {
    const how = [startedBy, forced && "forced", lookbackSeconds && `lookback ${formatDuration(lookbackSeconds)}`];
    return [`attempt ${attempt}`, status, utc(startedAt), how.filter(Boolean).join(", "), countsText(counts)];
  });
  return [
    `${run.triggerName}, slot ${run.targetTriggerTimestamp}: ${run.status} (${run.runId})`,
    ...columns(attempts, "  "),
  ];
}

function objectRow(object: ObjectReport): string[] {
  const { id, name, status, rows, output, error, warnings = [] } = object;
  const result = [rows !== undefined && rowCount(rows), windowText(object), output, error, ...warnings];
  return [status, String(id), name, result.filter(Boolean).join("  ")];
}

function detailLines(run: RunDetail): string[] {
  const edits = run.handEdits.map(
    ({ id, success, noticedAt }) => `  Id ${id} set to ${Number(success)}, noticed ${utc(noticedAt)}`,
  );
  return [
    ...runLines(run),
    ...(run.objects.length > 0
      ? ["", `Objects of attempt ${run.attempt}`, ...columns(run.objects.map(objectRow), "  ")]
      : []),
    ...(edits.length > 0 ? ["", "Hand edits of IsLastTriggerSuccessful", ...edits] : []),
  ];
}

export function history(flags: HistoryFlags): Promise<Outcome> {
  return withWorkspace(flags, async (workspace) => {
    if (flags.run !== undefined) {
      const run = await describeRun(workspace, flags.run);
      return { json: run, lines: detailLines(run) };
    }
    const runs = await findRuns(workspace, { triggerName: flags.trigger, limit: parseLimit("--limit", flags.limit) });
    return { json: { runs }, lines: runs.length > 0 ? runs.flatMap(runLines) : ["No runs yet."] };
  });
}

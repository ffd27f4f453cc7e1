import type { Workspace } from "../copy/workspace";
import { runningAttempt, stopAttempt } from "../ledger/attempts";
import type { RunSummary } from "../ledger/history";
import { Refusal } from "../model/errors";
import { requireRun } from "./history";

/** Its copies notice within seconds. Those already sealed are finished; the rest leave nothing behind. */
export async function cancelRun(workspace: Workspace, runId: string): Promise<RunSummary> {
  const { status } = await requireRun(workspace, runId);
  const ledger = await workspace.ledger();
  const running = await runningAttempt(ledger, runId);
  if (!running) throw new Refusal(`Run ${runId} is not running: its status is ${status}.`, "conflict", runId);
  await stopAttempt(ledger, { runId, attempt: running.attempt }, "cancelled");
  return requireRun(workspace, runId);
}

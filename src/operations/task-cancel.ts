import { setTimeout } from "node:timers/promises";
import type { Workspace } from "../copy/workspace";
import { stopAttempt } from "../ledger/attempts";
import type { Ledger } from "../ledger/ledger";
import { isLive } from "../ledger/liveness";
import { hasLedger } from "../ledger/migrate";
import { cancelTaskAttempt, openTaskAttempts, taskKey } from "../ledger/task-attempts";
import { type GraphRunReport, statusOf } from "../ledger/task-history";
import { readSteps } from "../ledger/task-steps";
import { Refusal } from "../model/errors";
import { copyOf } from "../orchestration/copy-task";
import { requireGraph } from "../tasks/graphs";
import { endAbandoned, type GraphCaller } from "../tasks/open-graph";
import { requireGraphRun } from "./task-history";

/** A write that takes longer may be waiting for the very task that it is to stop. */
const PROMPT_MS = 200;
const LONGEST_WAIT_MS = 15_000;

async function writeCancel(ledger: Ledger, root: string, runId?: string): Promise<string[]> {
  if (!(await hasLedger(ledger))) return [];
  // Exclusive, so that it cannot fall between a failed attempt and its automatic retry.
  const cancelled = await ledger.exclusively(async (db) => {
    const keys = (await openTaskAttempts(ledger, db, root))
      .filter((row) => statusOf(row) !== "cancelled" && (runId === undefined || row.run_id === runId))
      .map((row) => ({ runId: row.run_id, attempt: row.attempt }));
    for (const key of keys) await cancelTaskAttempt(ledger, db, key);
    return keys;
  });
  for (const key of cancelled) {
    const steps = await ledger.query((db) => readSteps(db, key));
    const copies = steps.flatMap((step) => (step.status === "cancelled" && copyOf(step)) || []);
    for (const copy of copies) await stopAttempt(ledger, copy, "cancelled");
  }
  return cancelled.map((key) => key.runId);
}

/** Cancels the graph's running attempts, or one run's, and returns the ids of their runs. */
export async function requestCancel(workspace: Workspace, root: string, runId?: string): Promise<string[]> {
  const writing = writeCancel(await workspace.ledger(), root, runId);
  const prompt = await Promise.race([writing, setTimeout(PROMPT_MS, undefined, { ref: false })]);
  if (prompt) return prompt;
  const opening = workspace.connections.scripts(workspace.config.control.connection);
  // Opening may outlast the write, whose failure must not go unheard meanwhile.
  const scripts = await Promise.race([opening.catch(() => undefined), writing.then(() => undefined)]);
  return scripts?.interrupting(runId ?? taskKey(root), () => writing) ?? writing;
}

/** Cancels, then waits a while for the tasks to stop and the finalizer to run, so that a retry can follow at once. */
export async function cancelGraph(
  workspace: Workspace,
  name: string,
  { runId, hasEnded }: { runId?: string } & Pick<GraphCaller, "hasEnded"> = {},
): Promise<GraphRunReport[]> {
  const { root } = requireGraph(workspace.config, name);
  const runIds = await requestCancel(workspace, root, runId);
  if (runIds.length === 0 && runId === undefined)
    throw new Refusal(`"${root}" is not running, so there is nothing to cancel.`, "conflict");
  if (runIds.length === 0) {
    const { status } = await requireGraphRun(workspace, root, runId as string);
    throw new Refusal(`Run ${runId} is not running: its status is ${status}.`, "conflict", runId);
  }
  const ledger = await workspace.ledger();
  await endAbandoned(ledger, root, { hasEnded });
  const isStopping = async (): Promise<boolean> =>
    (await ledger.query((db) => openTaskAttempts(ledger, db, root))).some(
      (attempt) => attempt.cancelled && isLive(attempt),
    );
  for (let waited = 0; waited < LONGEST_WAIT_MS && (await isStopping()); waited += PROMPT_MS)
    await setTimeout(PROMPT_MS);
  return Promise.all(runIds.map((id) => requireGraphRun(workspace, root, id)));
}

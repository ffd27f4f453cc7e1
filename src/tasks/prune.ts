import type { Workspace, WritableLedger } from "../copy/workspace";
import type { Pruning } from "../ledger/prune-history";
import { forgottenRuns, pruneTaskRuns } from "../ledger/task-pruning";
import { SECONDS_PER_DAY } from "../model/durations";
import { receiptConnections } from "./graphs";
import { RETRY_DAYS } from "./retry-rules";

export interface PrunedTasks {
  taskRuns: number;
  /** The databases whose receipts could not be pruned. */
  receiptErrors: { connection: string; error: string }[];
}

/**
 * Removes old runs, but none that can still be retried. Receipts go only once the ledger has forgotten their run, and
 * then nothing can run its tasks again.
 */
export async function pruneTasks(
  workspace: Workspace,
  { ledger, ledgerId }: WritableLedger,
  pruning: Pruning,
): Promise<PrunedTasks> {
  const seconds = Math.max(ledger.settings.retention, (RETRY_DAYS + 1) * SECONDS_PER_DAY);
  const pruned: PrunedTasks = { taskRuns: await pruneTaskRuns(ledger, seconds, pruning), receiptErrors: [] };
  for (const connection of pruning.dryRun ? [] : receiptConnections(workspace.config)) {
    try {
      const scripts = await workspace.connections.scripts(connection);
      // Listed first: a run is in the ledger before it has a receipt.
      for (const runId of await forgottenRuns(ledger, await scripts.runsWithReceipts(ledgerId))) {
        if (pruning.signal.aborted) return pruned;
        await scripts.forgetRun(ledgerId, runId);
      }
    } catch (error) {
      pruned.receiptErrors.push({ connection, error: workspace.explain(error) });
    }
  }
  return pruned;
}

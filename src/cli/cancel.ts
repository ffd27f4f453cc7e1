import { cancelRun } from "../operations/cancel";
import type { Flags, Outcome } from "./outcome";
import { retryHint } from "./text";
import { withWorkspace } from "./with-workspace";

export function cancel(flags: Flags & { run: string }): Promise<Outcome> {
  return withWorkspace(flags, async (workspace) => {
    const run = await cancelRun(workspace, flags.run);
    return {
      json: run,
      lines: [`Cancelled ${run.runId}. Its copies stop within seconds.`, retryHint(run.runId, flags)],
    };
  });
}

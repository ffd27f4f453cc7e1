import { type Claim, type CopyKey, claim, LeaseLost, recordFailure, release } from "../ledger/leases";
import { withHeartbeat } from "./heartbeat";
import { ClaimedCopy } from "./protocol";
import type { Workspace, WritableLedger } from "./workspace";

/** `busy`: another copy has the object, or this process. `finished`: the attempt needs nothing more for it. */
export type CopyOutcome =
  | { status: "busy" | "finished" }
  | { status: "copied"; name: string; rows: number; warnings: string[] }
  | { status: "failed"; name: string; error: string };

const MOST_DELIVERIES = 3;

async function copyClaimed(
  workspace: Workspace,
  writable: WritableLedger,
  claimed: Claim,
  stop: AbortSignal,
): Promise<CopyOutcome> {
  const { ledger } = writable;
  const { name } = claimed;
  try {
    if (claimed.lostHolders >= MOST_DELIVERIES) {
      throw new Error(
        `The process died ${MOST_DELIVERIES} times while copying this object, the last time with no other copy running. ` +
          "Look in its log for a lack of memory, then rerun.",
      );
    }
    const copy = new ClaimedCopy(workspace, writable, claimed);
    const { rows, warnings } = await withHeartbeat(ledger, claimed, (lost) => copy.run(AbortSignal.any([lost, stop])));
    return { status: "copied", name, rows, warnings };
  } catch (cause) {
    if (cause instanceof LeaseLost || stop.aborted) {
      await release(ledger, claimed);
      return { status: "finished" };
    }
    const error = workspace.explain(cause);
    return (await recordFailure(ledger, claimed, error)) ? { status: "failed", name, error } : { status: "finished" };
  }
}

/** Copies one object of an attempt, unless that is done or under way. Throws only if the ledger is out of reach. */
export async function copyObject(workspace: Workspace, key: CopyKey, stop: AbortSignal): Promise<CopyOutcome> {
  const { occupancy } = workspace;
  const writable = await workspace.writableLedger();
  if (!occupancy.enter(key.objectId)) return { status: "busy" };
  try {
    const mayRun = ({ lostHolders }: Claim): boolean =>
      lostHolders !== MOST_DELIVERIES - 1 || occupancy.reserve(key.objectId);
    const claimed = await claim(writable.ledger, key, mayRun);
    return typeof claimed === "string" ? { status: claimed } : await copyClaimed(workspace, writable, claimed, stop);
  } finally {
    occupancy.leave(key.objectId);
  }
}

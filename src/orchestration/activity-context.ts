import type { CopyOutcome } from "../copy/copy-object";
import type { Workspace } from "../copy/workspace";
import type { Caller } from "./open-run";

/** What the runner, Durable Functions or the CLI, lends to an activity. */
export interface ActivityContext extends Pick<Caller, "hasEnded"> {
  workspace: Workspace;
  /** Stops the copies that are not yet sealed. */
  stop: AbortSignal;
  onCopy(outcome: CopyOutcome): void;
}

import { randomUUID } from "node:crypto";
import type { Workspace } from "../copy/workspace";
import { stopAttempt } from "../ledger/attempts";
import { type OpenedAttempt, openRun, type RunOrder } from "../orchestration/open-run";
import type { OpenedGraph } from "../tasks/open-graph";

/** Runs attempts in the background. */
export interface Runner {
  /** Returns the links by which the work can be followed. */
  start(token: string, opened: OpenedAttempt): Promise<Record<string, string>>;
  startGraph(opened: OpenedGraph): Promise<Record<string, string>>;
  hasEnded(token: string): Promise<boolean>;
}

export interface Started {
  opened: OpenedAttempt;
  links: Record<string, string>;
}

/** Opens the attempt first, so that the caller hears of a refusal at once. */
export async function startInBackground(workspace: Workspace, runner: Runner, order: RunOrder): Promise<Started> {
  const token = randomUUID();
  const opened = await openRun(workspace, order, { token, hasEnded: runner.hasEnded });
  try {
    return { opened, links: await runner.start(token, opened) };
  } catch (error) {
    await stopAttempt(await workspace.ledger(), opened, "interrupted");
    throw error;
  }
}

import { nextOccurrence, presentTime } from "../control/slots";
import type { Workspace } from "../copy/workspace";
import { listObjects, listRuns, type ObjectReport, type RunSummary, triggersWithRuns } from "../ledger/history";
import { hasLedger } from "../ledger/migrate";
import { triggerKey } from "../ledger/runs";

export interface TriggerStatus {
  triggerName: string;
  timeZone?: string;
  /** On the trigger's wall clock. */
  nextOccurrence?: string;
  lastRun?: RunSummary;
  failures: ObjectReport[];
}

/** Every trigger that is configured or has run, with its newest run. */
export async function triggerStatuses(workspace: Workspace): Promise<TriggerStatus[]> {
  const ledger = await workspace.ledger();
  const configured = new Map(
    workspace.config.triggers.map((trigger) => [triggerKey(trigger.pipeline.name, trigger.name), trigger]),
  );
  const withRuns = (await hasLedger(ledger)) ? await triggersWithRuns(ledger) : [];
  const statuses: TriggerStatus[] = [];
  for (const key of new Set([...configured.keys(), ...withRuns])) {
    const trigger = configured.get(key);
    const newest = async (latestSlot?: string): Promise<RunSummary | undefined> =>
      (await listRuns(ledger, { triggerKey: key, latestSlot, limit: 1 }))[0];
    // A run started early must not hide tonight's.
    const lastRun = withRuns.includes(key)
      ? ((await newest(trigger && presentTime(trigger, workspace.now()))) ?? (await newest()))
      : undefined;
    const objects = lastRun?.attempts.at(-1)?.counts.failed ? await listObjects(ledger, lastRun) : [];
    statuses.push({
      triggerName: trigger?.name ?? lastRun?.triggerName ?? key,
      timeZone: trigger?.timeZone,
      nextOccurrence: trigger && nextOccurrence(trigger, workspace.now()),
      lastRun,
      failures: objects.filter((object) => object.status === "failed"),
    });
  }
  return statuses;
}

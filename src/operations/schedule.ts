import type { Config } from "../config/config";
import { dueBetween } from "../control/slots";
import { stampedName } from "../ledger/runs";
import type { RunOrder } from "../orchestration/open-run";

export const EVERY_MINUTE = "0 * * * * *";

const MINUTE_MS = 60_000;
/** A timer may fire a moment early. */
const CLOCK_SKEW_MS = 5_000;

export interface ScheduledRun {
  order: RunOrder;
  /** The same for every tick that finds this occurrence, so it is attempted once. */
  token: string;
}

/**
 * What a tick of the minute timer must start, from the configuration alone, so that an idle app lets a serverless
 * database sleep. `tickDue` is when the timer was first due since its last tick: after downtime, long ago.
 * A tick that was not due was asked for by a person, and starts each trigger's latest occurrence.
 */
export function scheduledRuns(config: Config, tickDue: Date | undefined, now: Date): ScheduledRun[] {
  const until = new Date(Math.floor((now.getTime() + CLOCK_SKEW_MS) / MINUTE_MS) * MINUTE_MS);
  const since = tickDue && tickDue <= until ? new Date(tickDue.getTime() - MINUTE_MS) : undefined;
  return config.triggers.flatMap((trigger) => {
    const due = dueBetween(trigger, since, since ? until : now);
    if (!due) return [];
    const order = { triggerName: trigger.name, slot: due.slot, missedSlots: due.missedSlots, startedBy: "schedule" };
    return [{ order, token: stampedName(trigger, due.occurrence) }];
  });
}

import type { InspectionStatus } from "../ledger/inspections";
import type { OpenedAttempt } from "./open-run";
import type { Ending, Step, Steps } from "./steps";
import type { TopLevelResult } from "./top-level";

export interface InspectionInput {
  id: string;
  /** How many of its repairs have ended. */
  repaired: number;
}

export interface InspectionProgress {
  status: InspectionStatus;
  done?: number;
  total?: number;
  /** To be run before the inspection goes on. */
  repair?: { opened: OpenedAttempt; token: string };
}

/** Each replay reads the whole history, so a long one makes a run quadratic. */
const CALLS_PER_HISTORY = 50;

/** A check or a verify, a while at a time. Its request and its findings stay in the ledger. */
export function* inspection(
  steps: Steps,
  { id, repaired }: InspectionInput,
): Step<Ending<InspectionInput, TopLevelResult>> {
  for (let calls = 0; calls < CALLS_PER_HISTORY; calls++) {
    const { repair, ...progress } = yield* steps.call("Inspect", { id, repaired });
    const { status } = progress;
    steps.showStatus({ id, ...progress });
    if (status !== "running")
      return { result: { status, message: `${id} ${status}. Its report is at its resultUrl.` } };
    if (!repair) continue;
    yield* steps.children([{ name: "Repair", input: { opened: repair.opened }, instanceId: repair.token }]);
    repaired++;
  }
  return { continueAs: { id, repaired } };
}

import { type ChildResult, type Ending, givingUp, type LaneInput, type Step, type Steps } from "./steps";

/** Each replay reads the whole history, so a long one makes a run quadratic. */
const ACTIONS_PER_HISTORY = 100;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 15_000;

/** Copies one object or part after another until none is left to claim. */
export function* lane(steps: Steps, input: LaneInput): Step<Ending<LaneInput, ChildResult>> {
  const { runId, attempt, triggerName, slot } = input;
  let pause = FIRST_PAUSE_MS;
  let objectsFirst: true | undefined;
  try {
    for (let actions = 0; actions < ACTIONS_PER_HISTORY; actions += 2) {
      const { objectIds, part, blocked } = yield* steps.call("MiddleLevel", { ...input, objectsFirst });
      if (objectIds.length === 0 && !blocked) return { result: {} };
      let allBusy = true;
      for (const objectId of objectIds) {
        const { status } = yield* steps.call("BottomLevel", { runId, attempt, triggerName, slot, objectId, part });
        allBusy &&= status === "busy";
        actions++;
      }
      objectsFirst = (allBusy && part !== undefined) || undefined;
      if (allBusy) yield* steps.sleep(pause);
      pause = allBusy ? Math.min(pause * 2, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    }
    return { continueAs: input };
  } catch (error) {
    return givingUp(error);
  }
}

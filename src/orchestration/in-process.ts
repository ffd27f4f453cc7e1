import { setTimeout } from "node:timers/promises";
import { runActivity } from "./activities";
import type { ActivityContext } from "./activity-context";
import { lane } from "./lane";
import type { OpenedAttempt } from "./open-run";
import type { Orchestrator, Step, Steps } from "./steps";
import { type TopLevelResult, topLevel } from "./top-level";

// This driver has no queue, history or storage. The ledger is the truth, so recovery is a rerun.

function* awaited<Result>(promise: Promise<unknown>): Step<Result> {
  return (yield promise) as Result;
}

async function drive<Input, Result>(
  orchestrator: Orchestrator<Input, Result>,
  steps: Steps,
  first: Input,
): Promise<Result> {
  for (let input = first; ; ) {
    const generator = orchestrator(steps, input);
    let next = generator.next();
    while (!next.done) {
      next = await (next.value as Promise<unknown>).then(
        (value) => generator.next(value),
        (error) => generator.throw(error),
      );
    }
    if ("result" in next.value) return next.value.result;
    input = next.value.continueAs;
  }
}

export function runInProcess(context: ActivityContext, opened: OpenedAttempt): Promise<TopLevelResult> {
  const steps: Steps = {
    call: (name, input) => awaited(runActivity(context, name, input)),
    lanes(inputs) {
      const all = Promise.all(inputs.map((input) => drive(lane, steps, input)));
      return {
        wait: (milliseconds) =>
          awaited(Promise.race([all.then(() => true), setTimeout(milliseconds, false, { ref: false })])),
        join: () => awaited(all),
      };
    },
    sleep: (milliseconds) => awaited(setTimeout(milliseconds, undefined, { signal: context.stop }).catch(() => {})),
    now: Date.now,
    showStatus: () => {},
  };
  return drive(topLevel, steps, { opened });
}

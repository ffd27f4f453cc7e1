import * as df from "durable-functions";
import { CHILDREN } from "../orchestration/children";
import { inspection } from "../orchestration/inspection";
import { lane } from "../orchestration/lane";
import type { Lanes, Orchestrator, Step, Steps } from "../orchestration/steps";
import { taskGraph } from "../orchestration/task-graph";
import { type TopLevelResult, topLevel } from "../orchestration/top-level";

export const TOP_LEVEL = "TopLevel";
export const TASK_GRAPH = "TaskGraph";
export const INSPECTION = "Inspection";
const LANE = "Lane";

/** An activity throws only while the control database is out of reach. This outlasts about five minutes of that. */
const RETRY = Object.assign(new df.RetryOptions(5_000, 9), {
  backoffCoefficient: 2,
  maxRetryIntervalInMilliseconds: 60_000,
});

function* result<Result>(task: df.Task): Step<Result> {
  return (yield task) as Result;
}

function timer(context: df.DurableOrchestrationContext, milliseconds: number): df.TimerTask {
  return context.createTimer(new Date(context.currentUtcDateTime.getTime() + milliseconds));
}

function durableLanes(context: df.DurableOrchestrationContext, inputs: unknown[]): Lanes {
  const all = context.Task.all(inputs.map((input) => context.callSubOrchestrator(LANE, input)));
  let started = false;
  return {
    *wait(milliseconds) {
      const timeout = timer(context, milliseconds);
      // A running task passed to a second Task.any would run again, so later waits are plain timers.
      yield started ? timeout : context.Task.any([all, timeout]);
      started = true;
      if (!timeout.isCompleted) timeout.cancel();
      return all.isCompleted || all.isFaulted;
    },
    join: () => result(all),
  };
}

function durableSteps(context: df.DurableOrchestrationContext): Steps {
  return {
    call: (name, input) => result(context.callActivityWithRetry(name, RETRY, input)),
    lanes: (inputs) => durableLanes(context, inputs),
    children: (children) =>
      result(
        context.Task.all(
          children.map(({ name, input, instanceId }) => context.callSubOrchestrator(name, input, instanceId)),
        ),
      ),
    sleep: (milliseconds) => result(timer(context, milliseconds)),
    now: () => context.currentUtcDateTime.getTime(),
    showStatus: (status) => context.setCustomStatus(status),
  };
}

function register<Input, Result>(
  name: string,
  orchestrator: Orchestrator<Input, Result>,
  conclude: (result: Result) => unknown,
): void {
  df.app.orchestration(name, function* ({ df: context }) {
    const ending = yield* orchestrator(durableSteps(context), context.getInput() as Input);
    return "result" in ending ? conclude(ending.result) : context.continueAsNew(ending.continueAs);
  } as df.OrchestrationHandler);
}

/** The portal shows only an instance's runtime status, so a run that did not succeed must end as Failed. */
function failUnlessSucceeded(result: TopLevelResult): TopLevelResult {
  if (result.status === "succeeded" || result.status === "not started") return result;
  throw new Error(result.message);
}

export function registerOrchestrators(): void {
  register(TOP_LEVEL, topLevel, failUnlessSucceeded);
  register(LANE, lane, (result) => result);
  register(TASK_GRAPH, taskGraph, failUnlessSucceeded);
  register(INSPECTION, inspection, failUnlessSucceeded);
  for (const [name, child] of Object.entries(CHILDREN)) register(name, child, (result) => result);
}

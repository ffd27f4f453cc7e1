import type { GraphOrder, OpenedGraph } from "../tasks/open-graph";
import { fork } from "./branch";
import { notOpened } from "./opening";
import type { Ending, Step, Steps } from "./steps";
import type { GraphStock } from "./task-activities";
import { pruneAfter, type TopLevelResult } from "./top-level";

/** A caller that must answer "already running" at once opens the attempt itself. */
export type TaskGraphInput = { order: GraphOrder; token: string } | { opened: OpenedGraph };

function conclude(
  { runId, attempt }: OpenedGraph,
  { status, counts, failures, suspended }: GraphStock,
  error?: string,
): TopLevelResult {
  const tally = Object.entries(counts).map(([state, count]) => `${count} ${state}`);
  const cause = counts.failed ? failures : error;
  const notice = suspended ? ` The schedule is suspended ${suspended}.` : "";
  return {
    status,
    message: `Run ${runId}, attempt ${attempt}, ${status}: ${tally.join(", ")}${cause ? `: ${cause}` : "."}${notice}`,
  };
}

/** One attempt of a graph's run, and then each of its automatic retries. */
export function* taskGraph(steps: Steps, input: TaskGraphInput): Step<Ending<TaskGraphInput, TopLevelResult>> {
  const outcome = "opened" in input ? input : yield* steps.call("OpenGraph", input);
  if ("refused" in outcome) return { result: notOpened(outcome) };
  const { opened } = outcome;
  const { root, runId, attempt } = opened;
  steps.showStatus({ root, runId, attempt, status: "running" });

  let { error } = yield* fork(steps, opened, yield* steps.call("ClaimFirstTasks", { runId, attempt }));
  // After a branch has given up, its task may still be running.
  if (!error) ({ error } = yield* fork(steps, opened, yield* steps.call("ClaimFinalizer", { runId, attempt })));
  const stock = yield* steps.call("CloseGraph", opened);
  steps.showStatus({ root, runId, attempt, status: stock.status, ...stock.counts });
  if (!stock.retrying) yield* pruneAfter(steps, opened, stock.status);
  return stock.retrying
    ? { continueAs: { opened: { ...opened, attempt: attempt + 1 } } }
    : { result: conclude(opened, stock, error) };
}

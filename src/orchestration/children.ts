import { branch, taskCopy } from "./branch";
import type { Child, ChildResult, Orchestrator } from "./steps";

/** The orchestrators that `Steps.children` can start. */
export const CHILDREN = { TaskBranch: branch, TaskCopy: taskCopy, Repair: taskCopy } as Record<
  Child["name"],
  Orchestrator<Child["input"], ChildResult>
>;

import type { Config } from "../config/config";
import type { GraphTask, TaskGraph } from "../config/task-graphs";
import { listed, Refusal } from "../model/errors";
import { didYouMean } from "../model/suggestions";

export interface FoundTask {
  graph: TaskGraph;
  task: GraphTask;
}

const indexes = new WeakMap<Config, Map<string, FoundTask>>();

export function findTask(config: Config, name: string): FoundTask | undefined {
  const index =
    indexes.get(config) ??
    new Map(config.graphs.flatMap((graph) => graph.tasks.map((task) => [task.name.toLowerCase(), { graph, task }])));
  indexes.set(config, index);
  return index.get(name.toLowerCase());
}

export function requireTask(config: Config, name: string): FoundTask {
  const found = findTask(config, name) ?? findTask(config, name.trim());
  if (found) return found;
  const roots = listed(config.graphs.map(({ root }) => root));
  const hint = didYouMean(
    name,
    config.graphs.flatMap(({ tasks }) => tasks.map((task) => task.name)),
  );
  throw new Refusal(
    `${config.file} has no task "${name.slice(0, 200)}". Its root tasks are: ${roots}.${hint}`,
    "not-found",
  );
}

export function requireGraph(config: Config, root: string): TaskGraph {
  const { graph, task } = requireTask(config, root);
  if (task.name === graph.root) return graph;
  throw new Refusal(`Task "${task.name}" is not a root. Name the root of its graph, "${graph.root}".`);
}

/** The connections in which tasks keep receipts. */
export function receiptConnections({ graphs, control }: Config): Set<string> {
  // A trial runs no SQL.
  if (control.shadowOf) return new Set();
  const works = graphs.flatMap(({ tasks }) => tasks.map(({ work }) => work));
  return new Set(works.flatMap((work) => ("script" in work && work.script.transactional ? work.connection : [])));
}

import { SECONDS_PER_DAY } from "../model/durations";
import { listed } from "../model/errors";
import { didYouMean } from "../model/suggestions";
import type { ReportProblem } from "./config";
import type { LooseTask, Task } from "./tasks";
import { firingsPerDay } from "./values";

export interface GraphTask extends Task {
  /** Positions in the graph's list. */
  parents: number[];
  finalizer: boolean;
}

export interface TaskGraph {
  root: string;
  /** The root first, each task after its parents, and the finalizer last. */
  tasks: GraphTask[];
  schedule?: string;
  timeZone: string;
  slotSeconds: number;
  retries: number;
  /** 0 for never. */
  suspendAfterFailures: number;
  overlap: boolean;
  /** In seconds, for each attempt. */
  timeout?: number;
  maxConcurrentTasks: number;
}

interface Node extends LooseTask {
  parents: Node[];
  children: Node[];
  /** Known once the node is reached from a root. */
  root?: Node;
}

const MOST_TASKS = 1_000;

function isRoot({ settings }: LooseTask): boolean {
  return !settings.after?.length && !settings.finalize;
}

/** Follows `after` and `finalize`. Returns each root's finalizer. */
function link(nodes: Node[], report: ReportProblem): Map<Node, Node> {
  const byName = new Map(nodes.map((node) => [node.name.toLowerCase(), node]));
  const finalizers = new Map<Node, Node>();
  for (const node of nodes) {
    const { after = [], finalize } = node.settings;
    const key = finalize ? "finalize" : "after";
    const problem = (text: string): void => report(["tasks", node.name, key], text);
    for (const name of finalize ? [finalize] : new Set(after)) {
      const named = byName.get(name.toLowerCase());
      const rival = named && finalizers.get(named);
      if (!named && name.includes(",")) problem(`names "${name}", which is no task. Put a list in [ ]`);
      else if (!named)
        problem(
          unknownTask(
            name,
            nodes.map(({ name }) => name),
          ),
        );
      else if (finalize && !isRoot(named)) problem(`names "${named.name}", which is not a root. Name the graph's root`);
      else if (finalize && rival) problem(`names "${named.name}", which "${rival.name}" already finalizes. Keep one`);
      else if (finalize) finalizers.set(named, node);
      else if (named.settings.finalize) problem(`names the finalizer "${named.name}", which runs last. Remove it`);
      else if (named.children.at(-1) !== node) {
        node.parents.push(named);
        named.children.push(node);
      }
    }
  }
  return finalizers;
}

/** The nodes, each after its parents. Those in or below a cycle are left out. */
function inOrder(nodes: Node[], report: ReportProblem): Node[] {
  const waiting = new Map(nodes.map((node) => [node, node.parents.length]));
  const ordered = nodes.filter((node) => node.parents.length === 0);
  for (const node of ordered) {
    const [root, other] = new Set(node.parents.flatMap((parent) => parent.root ?? []));
    node.root = isRoot(node) ? node : root;
    if (other) {
      const problem = `joins two roots, "${root?.name}" and "${other.name}", in one graph. Put one after the other`;
      report(["tasks", node.name, "after"], problem);
    }
    for (const child of node.children) {
      waiting.set(child, (waiting.get(child) ?? 0) - 1);
      if (waiting.get(child) === 0) ordered.push(child);
    }
  }
  return ordered;
}

function reportCycle(unreached: Set<Node>, report: ReportProblem): void {
  const trail: Node[] = [];
  let [node] = unreached;
  for (; node && !trail.includes(node); node = node.parents.find((parent) => unreached.has(parent))) trail.push(node);
  if (!node) return;
  const cycle = [...trail.slice(trail.indexOf(node)), node].map(({ name }) => name);
  report(["tasks", node.name, "after"], `makes a cycle: ${cycle.join(" after ")}. Remove one of these links`);
}

function toGraph(root: Node, members: Node[], report: ReportProblem): TaskGraph {
  const { schedule, timeZone = "UTC", slot, graphTimeout, ...settings } = root.settings;
  if (members.length > MOST_TASKS)
    report(["tasks", root.name], `has ${members.length} tasks in its graph, and the limit is ${MOST_TASKS}. Split it`);
  const firings = schedule ? firingsPerDay(schedule) : 1;
  for (const { name } of firings > 1 ? members.filter((member) => member.copiesDaily) : []) {
    const problem = `names a trigger with no slot, so ${firings - 1} of the ${firings} runs a day would copy nothing`;
    report(["tasks", name, "copy"], `${problem}. Give the trigger a slot such as 1h`);
  }
  const positions = new Map(members.map((member, position) => [member, position]));
  return {
    root: root.name,
    tasks: members.flatMap(({ task, parents, settings }) => {
      const links = { parents: parents.flatMap((parent) => positions.get(parent) ?? []) };
      return task ? { ...task, ...links, finalizer: settings.finalize !== undefined } : [];
    }),
    schedule,
    timeZone,
    slotSeconds: slot ?? (firings > 1 ? 1 : SECONDS_PER_DAY),
    retries: settings.retries ?? 0,
    suspendAfterFailures: settings.suspendAfterFailures ?? 10,
    overlap: settings.overlap ?? false,
    timeout: graphTimeout,
    maxConcurrentTasks: settings.maxConcurrentTasks ?? 20,
  };
}

/** Joins the tasks into graphs, and reports what keeps them from being graphs with one root each. */
export function resolveGraphs(tasks: LooseTask[], report: ReportProblem): TaskGraph[] {
  const nodes = tasks.map((task): Node => ({ ...task, parents: [], children: [] }));
  const finalizers = link(nodes, report);
  const unreached = new Set(nodes);
  const members = new Map(nodes.filter(isRoot).map((root): [Node, Node[]] => [root, []]));
  for (const node of inOrder(nodes, report)) {
    unreached.delete(node);
    if (node.root) members.get(node.root)?.push(node);
  }
  reportCycle(unreached, report);
  for (const [root, finalizer] of finalizers) members.get(root)?.push(finalizer);
  return [...members].map(([root, all]) => toGraph(root, all, report));
}

function unknownTask(name: string, known: string[]): string {
  return `names "${name}", which is no task.${didYouMean(name, known)} Use one of: ${listed(known)}`;
}

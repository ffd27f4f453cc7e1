import type { Role } from "../connectors/connector";
import { type ConnectionSettings, roleProblem } from "../connectors/registry";
import type { FormatName } from "../formats/format";
import { SECONDS_PER_DAY } from "../model/durations";
import { listed } from "../model/errors";
import { findByName, sameName } from "../model/names";
import type { DriftPolicy } from "../model/schema-changes";
import { type ConfigFile, DEFAULT_TRIGGER, type TimeForm, type TriggerSettings } from "./schema";
import { mayHoldSecret } from "./secrets";
import { resolveGraphs, type TaskGraph } from "./task-graphs";
import { resolveTask } from "./tasks";

export interface Pipeline {
  name: string;
  source?: string;
  sink?: string;
  format: FormatName;
  times: TimeForm;
  schemaDrift: DriftPolicy;
  maxConcurrentCopies: number;
  parts: number;
  groupSize: number;
  deduplicate: boolean;
  /** In seconds. */
  timeout: number;
  stallTimeout: number;
}

export interface Trigger {
  name: string;
  pipeline: Pipeline;
  schedule?: string;
  timeZone: string;
  slotSeconds: number;
  lookbackSeconds: number;
  select: "named" | "all";
  enabled: boolean;
}

export interface Config {
  file: string;
  control: ConfigFile["control"];
  connections: Map<string, ConnectionSettings>;
  pipelines: Pipeline[];
  triggers: Trigger[];
  /** The values of the variables whose names say that they are secret, wherever they are used. */
  secrets?: string[];
  graphs: TaskGraph[];
}

export type ReportProblem = (path: PropertyKey[], problem: string) => void;

function toTrigger(name: string, pipeline: Pipeline, settings: TriggerSettings): Trigger {
  const { schedule, timeZone, slot = SECONDS_PER_DAY, waterMarkIncrement, select, enabled } = settings;
  return {
    name,
    pipeline,
    schedule,
    timeZone,
    slotSeconds: slot,
    lookbackSeconds: waterMarkIncrement,
    select,
    enabled,
  };
}

function onlyPipeline(pipelines: Pipeline[]): Pipeline | undefined {
  return pipelines.length === 1 ? pipelines[0] : undefined;
}

export function findPipeline({ pipelines }: Pick<Config, "pipelines">, name: string): Pipeline | undefined {
  return findByName(pipelines, name, (pipeline) => pipeline.name);
}

/** A name that only the control table knows, such as ADF's `Manual`, has the defaults if its pipeline is certain. */
export function findTrigger(
  { triggers, pipelines }: Pick<Config, "triggers" | "pipelines">,
  name: string,
): Trigger | undefined {
  const pipeline = onlyPipeline(pipelines);
  return (
    triggers.find((trigger) => sameName(trigger.name, name)) ?? (pipeline && toTrigger(name, pipeline, DEFAULT_TRIGGER))
  );
}

/** Follows the references between sections, and reports those that lead nowhere. */
export function resolveConfig(file: string, parsed: ConfigFile, report: ReportProblem): Config {
  const connections = new Map(Object.entries(parsed.connections));
  const checkRole = (path: string[], name: string | undefined, role: Role): void => {
    const problem = name && roleProblem(connections, name, role);
    if (!problem) return;
    if (mayHoldSecret(name)) report(path, "must be a name. Put the connection under connections, and its name here");
    else report(path, `is wrong: ${problem}`);
  };
  checkRole(["control", "connection"], parsed.control.connection, "control");

  for (const section of ["pipelines", "triggers", "tasks"] as const) {
    const names = Object.keys(parsed[section]);
    const firsts = new Map(names.toReversed().map((name) => [name.toLowerCase(), name]));
    for (const name of names) {
      const first = firsts.get(name.toLowerCase());
      if (first !== name) report([section, name], `differs from "${first}" only in letter case. Rename one`);
    }
  }

  const pipelines = Object.entries(parsed.pipelines).map(([name, settings]) => {
    checkRole(["pipelines", name, "source"], settings.source, "source");
    checkRole(["pipelines", name, "sink"], settings.sink, "sink");
    return { name, ...settings };
  });
  if (pipelines.length > 0 && !parsed.control.table) report(["control", "table"], "is missing. Add it");
  const hasOnlyTasks = Object.keys(parsed.tasks).length > 0 && Object.keys(parsed.triggers).length === 0;
  if (pipelines.length === 0 && !hasOnlyTasks)
    report(["pipelines"], "is empty. Add one, named as the control table's TopLevelPipelineName");

  const triggers = Object.entries(parsed.triggers).flatMap(([name, settings]) => {
    const pipeline = settings.pipeline ? findPipeline({ pipelines }, settings.pipeline) : onlyPipeline(pipelines);
    if (pipeline) return [toTrigger(name, pipeline, settings)];
    if (pipelines.length > 0)
      report(["triggers", name, "pipeline"], `must be one of: ${listed(pipelines.map(({ name }) => name))}`);
    return [];
  });

  const tasks = Object.entries(parsed.tasks).map(([name, settings]) => {
    checkRole(["tasks", name, "connection"], settings.connection, "scripts");
    const trigger = settings.copy === undefined ? undefined : findTrigger({ triggers, pipelines }, settings.copy);
    if (settings.copy !== undefined && !trigger)
      report(["tasks", name, "copy"], `must name a trigger: one of ${listed(triggers.map(({ name }) => name))}`);
    const slotIsStated = trigger && parsed.triggers[trigger.name]?.slot !== undefined;
    return resolveTask(name, settings, { file, connections, slotIsStated }, report);
  });
  return { file, control: parsed.control, connections, pipelines, triggers, graphs: resolveGraphs(tasks, report) };
}

import { type Config, findPipeline, type Pipeline, type Trigger } from "../../config/config";
import { mayHoldSecret } from "../../config/secrets";
import { roleProblem } from "../../connectors/registry";
import { connectionOf } from "../../control/connection-names";
import { listed, Refusal } from "../../model/errors";
import { sameName } from "../../model/names";
import { didYouMean } from "../../model/suggestions";

export interface RouteRequest {
  source: string;
  sink?: string;
  pipeline?: string;
  triggers?: string[];
}

/** What all the new rows have in common. */
export interface Route {
  source: string;
  sink: string;
  /** What the rows call them. Null for the pipeline's own. */
  cells: Record<"source" | "sink", string | null>;
  pipeline: Pipeline;
  triggers: string[];
}

function unknown(kind: "trigger" | "pipeline", typed: string, known: { name: string }[]): never {
  const names = known.map(({ name }) => name);
  throw new Refusal(`No ${kind} is named "${typed}".${didYouMean(typed, names) || ` Use one of: ${listed(names)}.`}`);
}

/** The connection, and what a row of this pipeline says to get it. Under a template, `name` is of the connection table. */
function endOf(
  { connections }: Config,
  pipeline: Pipeline,
  role: "source" | "sink",
  name: string,
): [string, string | null] {
  if (mayHoldSecret(name) && !connections.has(name))
    throw new Refusal(`Give the ${role}'s name, as it stands under connections in the configuration.`);
  const problem = pipeline[`${role}Template`] === undefined && roleProblem(connections, name, role);
  if (problem) throw new Refusal(`The ${role} is wrong: ${problem.replace(/(?<![.?])$/, ".")}`);
  return [connectionOf(pipeline, role, name) ?? name, name === pipeline[role] ? null : name];
}

function choosePipeline(config: Config, { pipeline: name, source }: RouteRequest, triggers: Trigger[]): Pipeline {
  const { pipelines } = config;
  if (name !== undefined) return findPipeline(config, name) ?? unknown("pipeline", name, pipelines);
  const reading = pipelines.filter((pipeline) => pipeline.source === source);
  const chosen = triggers[0]?.pipeline ?? [pipelines, reading].find(({ length }) => length === 1)?.[0];
  if (chosen) return chosen;
  if (pipelines.length === 0) throw new Refusal(`${config.file} has no pipeline. Add one, and control.table.`);
  throw new Refusal(`Choose the rows' pipeline with --pipeline: ${listed(pipelines.map(({ name }) => name))}.`);
}

function defaultTriggers({ triggers }: Config, pipeline: Pipeline): string[] {
  const own = triggers.filter((trigger) => trigger.pipeline === pipeline);
  const named = own.filter(({ select, name }) => select === "named" && !/^(manual|sandbox)$/i.test(name));
  if (named.length > 1)
    throw new Refusal(`Choose what is to load the rows with --trigger: ${listed(named.map(({ name }) => name))}.`);
  return (named.length > 0 ? named : own).map(({ name }) => name);
}

export function chooseRoute(config: Config, request: RouteRequest): Route {
  if (config.control.shadowOf)
    throw new Refusal("This is a trial, whose control table is only a copy. Add tables once shadow is removed.");
  const triggers = (request.triggers ?? []).flatMap(
    (name) =>
      config.triggers.find((trigger) => sameName(trigger.name, name)) ??
      (sameName(name, "Manual") ? [] : unknown("trigger", name, config.triggers)),
  );
  const pipeline = choosePipeline(config, request, triggers);
  const stranger = triggers.find((trigger) => trigger.pipeline !== pipeline);
  if (stranger)
    throw new Refusal(`Trigger "${stranger.name}" runs the pipeline ${stranger.pipeline.name}, not ${pipeline.name}.`);
  const sinkName = request.sink ?? pipeline.sink;
  if (sinkName === undefined) throw new Refusal(`Name a sink with --sink, or in pipelines.${pipeline.name}.sink.`);
  const [source, sourceCell] = endOf(config, pipeline, "source", request.source);
  const [sink, sinkCell] = endOf(config, pipeline, "sink", sinkName);
  return {
    source,
    sink,
    cells: { source: sourceCell, sink: sinkCell },
    pipeline,
    triggers: request.triggers ? triggers.map(({ name }) => name) : defaultTriggers(config, pipeline),
  };
}

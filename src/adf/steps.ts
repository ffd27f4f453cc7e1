import { at, entriesAt, isRecord, listAt, textAt } from "../model/json";
import { asText, evaluateFactoryText, type Functions } from "./expressions";
import { type Factory, isOneOf, type Resource } from "./factory";
import { hole, pathOf, UNKNOWN } from "./holes";

/** An activity that a pipeline would run, itself or through the pipelines that it calls. */
export interface Step {
  name: string;
  type: string;
  pipeline: string;
  /** As written, and with its expressions worked out as far as they can be. Neither has the activities inside it. */
  written: unknown;
  activity: unknown;
  /** The case of the Switch that it is in. */
  branch?: string;
  /** How many items the ForEach round it takes at once. */
  atOnce?: number;
  /** For a ForEach that goes through the rows batch by batch. */
  batchSize?: number;
}

export interface LinkedService extends Resource {
  type: string;
  /** The self-hosted runtime through which it connects. */
  selfHosted?: string;
}

export interface Dataset extends Resource {
  type: string;
  service: LinkedService;
}

const TIME = hole("time");
const DEFAULT_BATCH_COUNT = 20;
const MOST_CALLS_DEEP = 20;
const INNER_LISTS = ["activities", "defaultActivities", "ifTrueActivities", "ifFalseActivities"];
const IN_ANOTHER_ZONE: Functions[string] = (time, ...args) => {
  const form = args.find((arg) => /yy|MM|dd|HH/.test(asText(arg)));
  return form ? formatTime(time, form) : time;
};

function formatTime(time: unknown, form: unknown): string {
  if (time !== TIME) return UNKNOWN;
  return form === undefined ? TIME : hole(`date.${asText(form)}`);
}

const RUN_FUNCTIONS: Functions = {
  item: () => hole("row"),
  json: (value) => (pathOf(value) ? value : UNKNOWN),
  activity: () => hole("activity"),
  utcnow: (form) => formatTime(TIME, form),
  formatdatetime: formatTime,
  convertfromutc: IN_ANOTHER_ZONE,
  converttimezone: IN_ANOTHER_ZONE,
  trigger: () => ({ scheduledTime: TIME, startTime: TIME, outputs: { windowStartTime: TIME, windowEndTime: TIME } }),
};

function evaluate(value: unknown, functions: Functions): unknown {
  if (typeof value === "string") return evaluateFactoryText(value, { ...RUN_FUNCTIONS, ...functions });
  if (Array.isArray(value)) return value.map((item) => evaluate(item, functions));
  if (!isRecord(value)) return value;
  if (isOneOf(textAt(value, "type"), "Expression")) return evaluate(at(value, "value"), functions);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, evaluate(inner, functions)]));
}

/** What a trigger passes to a pipeline. */
export function triggerArguments(parameters: unknown): unknown {
  return evaluate(parameters, {});
}

function argumentsOf({ properties }: Resource, given: unknown): Record<string, unknown> {
  return Object.fromEntries(
    entriesAt(properties, "parameters").map(([name, declaration]) => [
      name,
      // The wizard's name for the time that dates a folder, which a person types when there is no trigger.
      /^windowStart$/i.test(name) && !pathOf(at(given, name))
        ? TIME
        : (at(given, name) ?? at(declaration, "defaultValue") ?? hole(`parameter.${name}`)),
    ]),
  );
}

/** The parameter by which a sequential ForEach divides the count of rows, whatever it is called. */
function batchSizeOf(activity: unknown, parameters: unknown): number | undefined {
  const items = at(activity, "typeProperties", "isSequential") && textAt(activity, "typeProperties", "items", "value");
  const [, name = ""] = /\bdiv\([^,]*,\s*pipeline\(\)\.parameters\.(\w+)/.exec(String(items).slice(0, 1_000)) ?? [];
  return Math.trunc(Number(at(parameters, name))) || undefined;
}

/** Each pipeline is followed once, however often it is called. */
export function stepsOf(factory: Factory, top: Resource, given?: unknown): Step[] {
  const steps: Step[] = [];
  const followed = new Set<Resource>();

  function follow(pipeline: Resource, given: unknown, outer: Partial<Step>, depth: number): void {
    if (followed.has(pipeline) || depth > MOST_CALLS_DEEP) return;
    followed.add(pipeline);
    const { globalParameters } = factory;
    const parameters = argumentsOf(pipeline, given);
    const run = {
      Pipeline: pipeline.name,
      TriggerName: hole("trigger"),
      TriggerTime: TIME,
      parameters,
      globalParameters,
    };

    function add(activities: unknown[], place: Partial<Step>): void {
      for (const whole of activities.filter((activity) => !isOneOf(textAt(activity, "state"), "Inactive"))) {
        const own = entriesAt(whole, "typeProperties").filter(([key]) => ![...INNER_LISTS, "cases"].includes(key));
        const written = { ...(whole as object), typeProperties: Object.fromEntries(own) };
        const activity = evaluate(written, { pipeline: () => run });
        const [name = "", type = ""] = [textAt(whole, "name"), textAt(whole, "type")];
        steps.push({
          ...place,
          name,
          type,
          pipeline: pipeline.name,
          written,
          activity,
          batchSize: batchSizeOf(whole, parameters),
        });

        const settings = at(activity, "typeProperties");
        const batchCount = at(settings, "isSequential") ? 1 : Number(at(settings, "batchCount")) || DEFAULT_BATCH_COUNT;
        const inner = isOneOf(type, "ForEach") ? { ...place, atOnce: batchCount } : place;
        for (const branch of listAt(whole, "typeProperties", "cases"))
          add(listAt(branch, "activities"), { ...inner, branch: textAt(branch, "value") });
        for (const key of INNER_LISTS) add(listAt(whole, "typeProperties", key), inner);
        const called = factory.find("pipeline", textAt(settings, "pipeline", "referenceName"));
        if (called) follow(called, at(settings, "parameters"), place, depth + 1);
      }
    }
    add(listAt(pipeline.properties, "activities"), outer);
  }

  follow(top, given, {}, 0);
  return steps;
}

/** Follows a step's reference to a dataset, and on to its linked service. Gives what is missing, if anything is. */
export function datasetOf(factory: Factory, reference: unknown): Dataset | string {
  const datasetName = textAt(reference, "referenceName");
  const dataset = factory.find("dataset", datasetName);
  if (!dataset) return `the dataset ${datasetName} is not among the files`;
  const datasetArguments = argumentsOf(dataset, at(reference, "parameters"));
  const properties = evaluate(dataset.properties, { dataset: () => datasetArguments });

  const serviceName = textAt(properties, "linkedServiceName", "referenceName");
  const service = factory.find("linkedService", serviceName);
  if (!service) return `the linked service ${serviceName} is not among the files`;
  const serviceArguments = argumentsOf(service, at(properties, "linkedServiceName", "parameters"));
  const runtimeName = textAt(service.properties, "connectVia", "referenceName");
  const runtimeType = textAt(factory.find("integrationRuntime", runtimeName)?.properties, "type");
  const isAzures = runtimeType ? isOneOf(runtimeType, "Managed") : runtimeName === "AutoResolveIntegrationRuntime";
  return {
    name: dataset.name,
    type: textAt(properties, "type") ?? "",
    properties: at(properties, "typeProperties"),
    service: {
      name: service.name,
      type: textAt(service.properties, "type") ?? "",
      properties: evaluate(at(service.properties, "typeProperties"), { linkedservice: () => serviceArguments }),
      selfHosted: isAzures ? undefined : runtimeName,
    },
  };
}

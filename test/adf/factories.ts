import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { startCli } from "../support/cli";
import { scratchFolder } from "../support/engines";

// Small factories in the shape that the copy wizard gives them, with every pipeline, activity and parameter renamed.

export const expression = (value) => ({ value, type: "Expression" });
export const reference = (referenceName, parameters) => ({ referenceName, parameters });
export const inVault = (secretName) => ({ type: "AzureKeyVaultSecret", store: reference("Vault"), secretName });
export const service = (type, typeProperties, more) => ({ type, typeProperties, ...more });
export const parameters = (...names) => Object.fromEntries(names.map((name) => [name, { type: "String" }]));

const ofRow = (column, key) => `json(item().${column}).${key}`;
const activity = (name, type, typeProperties, more) => ({ name, type, typeProperties, ...more });
const lookup = (name, query) =>
  activity(name, "Lookup", { source: { sqlReaderQuery: expression(query) }, dataset: reference("Rows") });
const call = (name, given) =>
  activity(`Run ${name}`, "ExecutePipeline", { pipeline: reference(name), parameters: given });

export function scheduled(recurrence, pipeline = "Nightly") {
  const typeProperties = {
    recurrence: { interval: 1, startTime: "2024-01-31T03:10:00", timeZone: "UTC", ...recurrence },
  };
  return { type: "ScheduleTrigger", pipelines: [{ pipelineReference: reference(pipeline) }], typeProperties };
}

/** The three pipelines of one task. `fromTable` lists the source's parameters that the connection table fills. */
export function copyTask(name, { table = "[etl].[Objects]", folder, fromTable = [], copy, extra = [] } = {}) {
  const chosen = (pipeline, trigger) =>
    `from @{pipeline().parameters.List} where TopLevelPipelineName = '@{${pipeline}}' and TriggerName like '%@{${trigger}}%' and CopyEnabled = 1`;
  const connection = fromTable.map((key) => [
    key,
    expression(`@json(activity('Where').output.value[0].ConnectionSettings).${key}`),
  ]);
  const copyTo = (fileName) => ({
    ...activity("Move", "Copy", { translator: expression(`@${ofRow("CopyActivitySettings", "translator")}`), ...copy }),
    policy: { timeout: "0.02:00:00" },
    inputs: [
      reference("From", {
        table: expression(`@${ofRow("SourceObjectSettings", "table")}`),
        ...Object.fromEntries(connection),
      }),
    ],
    outputs: [
      reference("To", {
        file: expression(fileName),
        folder: expression(folder ?? `@${ofRow("SinkObjectSettings", "folderPath")}`),
        root: expression(`@${ofRow("SinkObjectSettings", "fileSystem")}`),
      }),
    ],
  });
  const file = `@{${ofRow("SinkObjectSettings", "fileName")}}`;
  const start = `@{${ofRow("DataLoadingBehaviorSettings", "watermarkColumnStartValue")}}`;
  const choice = activity("Choose", "Switch", {
    on: expression(`@${ofRow("DataLoadingBehaviorSettings", "dataLoadingBehavior")}`),
    cases: [
      {
        value: "DeltaLoad",
        activities: [
          copyTo(`${file}-${start}-@{activity('Highest').output.firstRow.Top}`),
          activity("Note", "SqlServerStoredProcedure", {
            storedProcedureParameters: { watermarkColumnStartValue: {} },
          }),
        ],
      },
      { value: "FullLoad", activities: [copyTo(file)] },
    ],
  });
  const where = lookup(
    "Where",
    "select ConnectionSettings from etl.Servers where Name = '@{item().SourceConnectionSettingsName}'",
  );
  return {
    [name]: {
      parameters: { List: { defaultValue: table }, Width: { defaultValue: 6 }, windowStart: {} },
      activities: [
        lookup("Count", `select count(*) as n ${chosen("pipeline().Pipeline", "pipeline().TriggerName")}`),
        activity("Batches", "ForEach", {
          isSequential: true,
          items: expression("@range(0, div(activity('Count').output.firstRow.n,\n pipeline().parameters.Width))"),
          activities: [
            call(`${name} batch`, {
              List: expression("@pipeline().parameters.List"),
              Top: expression("@{pipeline().Pipeline}"),
              By: expression("@{pipeline().TriggerName}"),
            }),
          ],
        }),
      ],
    },
    [`${name} batch`]: {
      parameters: parameters("List", "Top", "By"),
      activities: [
        lookup("Page", `select * ${chosen("pipeline().parameters.Top", "pipeline().parameters.By")}`),
        call(`${name} each`),
      ],
    },
    [`${name} each`]: {
      parameters: parameters("windowStart"),
      activities: [
        activity("Each", "ForEach", { activities: [...(fromTable.length > 0 ? [where] : []), choice, ...extra] }),
      ],
    },
  };
}

const passOn = (names) => Object.fromEntries(names.map((name) => [name, expression(`@dataset().${name}`)]));

/** By kind and name. `sink` adds to the sink dataset's properties, and the other keys to the factory's resources. */
export function factory({
  format = "Parquet",
  sink,
  task = {},
  pipeline,
  linkedService,
  trigger,
  integrationRuntime,
} = {}) {
  const { fromTable = [] } = task;
  const location = {
    fileName: expression("@dataset().file"),
    folderPath: expression("@dataset().folder"),
    fileSystem: expression("@dataset().root"),
  };
  return {
    pipeline: { ...copyTask("Nightly", task), ...pipeline },
    dataset: {
      Rows: { type: "AzureSqlTable", linkedServiceName: reference("Meta") },
      From: {
        type: "SqlServerTable",
        parameters: parameters("table", ...fromTable),
        linkedServiceName: reference("Erp", passOn(fromTable)),
        typeProperties: passOn(["table"]),
      },
      To: {
        type: format,
        parameters: parameters("file", "folder", "root"),
        linkedServiceName: reference("Lake"),
        typeProperties: { location, ...sink },
      },
    },
    linkedService: {
      Meta: service("AzureSqlDatabase", {
        server: "meta.example",
        database: "etl",
        userName: "etl",
        password: inVault("meta-login"),
      }),
      Erp: service("SqlServer", {
        connectionString: "Data Source=erp.example;Initial Catalog=erp;User ID=reader;Password='hunter;2'",
      }),
      Lake: service("AzureBlobFS", {
        url: "https://pond.dfs.core.windows.net/",
        accountKey: { type: "SecureString", value: "hunter3" },
      }),
      ...linkedService,
    },
    trigger: trigger ?? { Daily: scheduled({ frequency: "Day", timeZone: "Tokyo Standard Time" }) },
    integrationRuntime: integrationRuntime ?? {},
  };
}

function eachResource(definitions) {
  return Object.entries(definitions).flatMap(([kind, named]) =>
    Object.entries(named).map(([name, properties]) => ({ kind, name, properties })),
  );
}

export function gitFiles(definitions) {
  return Object.fromEntries(
    eachResource(definitions).map(({ kind, ...resource }) => [`${kind}/${resource.name}.json`, resource]),
  );
}

export function armTemplate(definitions, declared) {
  const resources = eachResource(definitions).map(({ kind, name, properties }) => ({
    type: `Microsoft.DataFactory/factories/${kind}s`,
    name: `[concat(parameters('factoryName'), '/${name}')]`,
    properties: JSON.parse(JSON.stringify(properties).replaceAll('"[etl]', '"[[etl]')),
  }));
  return { parameters: { factoryName: { type: "string" }, ...declared }, resources };
}

/** A folder with these files under `adf`, in which `init` can be run. */
export function project(files) {
  const folder = scratchFolder();
  const read = (name) => fs.readFileSync(path.join(folder, name), "utf8");
  const write = (name, content) => {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    fs.writeFileSync(path.join(folder, name), isText ? content : JSON.stringify(content, null, 2));
  };
  for (const [name, content] of Object.entries(files)) write(`adf/${name}`, content);
  const cli = (...args) => startCli(args, { cwd: folder }).ended;
  return { folder, read, write, cli, config: (name = "tidemark.yaml") => parse(read(name)) };
}

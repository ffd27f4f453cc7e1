import { type Config, findPipeline, type Pipeline } from "../config/config";
import { findTemplate } from "../config/templates";
import type { CatalogueTable } from "../connectors/discovery/catalogue";
import { datedTarget } from "../connectors/files/dated-targets";
import { roleProblem } from "../connectors/registry";
import { NAME_COLUMNS } from "../control/connection-names";
import { type CopyObject, objectName, parseObject } from "../control/copy-object";
import { parseOnly } from "../control/only";
import type { ControlRow } from "../control/row";
import { type SelectedObject, selectEnabled } from "../control/selection";
import type { Workspace } from "../copy/workspace";
import { readSummaries } from "../ledger/control-rows";
import type { Ledger } from "../ledger/ledger";
import { hasLedger } from "../ledger/migrate";
import { readProgress } from "../ledger/progress";
import { groupBy } from "../ledger/tables";
import { readRows } from "../ledger/whole-rows";
import { messageOf, Refusal } from "../model/errors";
import { fewAtATime } from "../model/few-at-a-time";
import { error, errorFrom, warning } from "../model/findings";
import type { TableName } from "../model/names";
import { counted } from "../model/plural";
import { requireTrigger } from "../orchestration/open-run";
import { receiptConnections } from "../tasks/graphs";
import { type ParsedRow, sharedOutputs, unmatched } from "./check/across-rows";
import { checkConnections, type Use } from "./check/connections";
import { checkControlDatabase } from "./check/control-database";
import type { Finding } from "./check/findings";
import { Probes } from "./check/probes";
import { settingProblems } from "./check/row-settings";
import { checkSink } from "./check/row-sink";
import { checkSource } from "./check/row-source";
import type { Subject } from "./check/subject";
import { chooseObjects, type ObjectChoice } from "./objects";
import { read } from "./orders";

export { type CheckReport, checkReport, type Finding } from "./check/findings";

/** How many objects `checkSlice` is best given. */
export const SLICE_SIZE = 200;
const ROWS_AT_ONCE = 4;

export interface CheckOpening {
  objects: SelectedObject[];
  findings: Finding[];
  /** The connections that have been reported, and that slices are not to try again. */
  unusable: string[];
}

async function probing<T>(probes: Probes, work: () => Promise<T>): Promise<T> {
  return work().finally(() => probes.close());
}

function pipelineOf(config: Config, row: ControlRow): Pipeline | undefined {
  return findPipeline(config, row.TopLevelPipelineName?.trim() ?? "");
}

/** Also refuses a row whose connections cannot play their roles. */
function understood(config: Config, row: ControlRow, pipeline: Pipeline): CopyObject {
  const object = parseObject(row, pipeline);
  for (const role of ["source", "sink"] as const) {
    const problem =
      !findTemplate(config.templates, object[role]) && roleProblem(config.connections, object[role], role);
    if (problem) throw new Error(`${NAME_COLUMNS[role]} is wrong: ${problem.replace(/(?<![.?])$/, ".")}`);
  }
  return object;
}

/** Leaves out the rows that cannot be understood: their slices report them. */
function parseAll(config: Config, rows: ControlRow[], objects: SelectedObject[]): ParsedRow[] {
  const names = new Map(objects.map(({ id, name }) => [id, name]));
  return rows.flatMap((row) => {
    const [name, pipeline] = [names.get(row.Id), pipelineOf(config, row)];
    try {
      return name !== undefined && pipeline ? [{ id: row.Id, name, object: understood(config, row, pipeline) }] : [];
    } catch {
      return [];
    }
  });
}

function usesOf(config: Config, rows: ParsedRow[], isWhole: boolean): Map<string, Use> {
  const uses = new Map<string, Use>();
  const note = (name: string | undefined, use: Use): unknown => name && uses.set(name, { ...use, ...uses.get(name) });
  for (const { object } of rows) {
    note(object.source, { isSource: true });
    const [container] = datedTarget(object.target).container?.split("/") ?? [];
    note(object.sink, { isSink: true, ...(container && { container }) });
  }
  if (!isWhole) return uses;
  for (const { source, sink } of config.pipelines) {
    note(source, { isSource: true });
    note(sink, { isSink: true });
  }
  // A trial may write to no other sink, and runs no task.
  if (config.control.shadowOf) return uses;
  for (const name of receiptConnections(config)) note(name, { keepsTaskReceipts: true });
  for (const name of config.connections.keys()) note(name, {});
  return uses;
}

/** Every enabled row, and those of them that were asked for. */
async function readObjects(
  probes: Probes,
  ledger: Ledger,
  choice: ObjectChoice | undefined,
): Promise<[ParsedRow[], SelectedObject[]]> {
  const { workspace } = probes;
  const { config } = workspace;
  const summaries = await readSummaries(ledger);
  const chosen = choice && (await chooseObjects(workspace, choice));
  if (summaries.length === 0) {
    const remedy = `List a source's tables with "tidemark add ${config.pipelines[0]?.source ?? "CONNECTION"}".`;
    probes.report({}, [warning("no-rows", "The control table has no rows.", remedy)]);
    return [[], []];
  }
  let enabled: SelectedObject[];
  try {
    enabled = selectEnabled(summaries, config.pipelines).sort((a, b) => a.id - b.id);
  } catch (refusal) {
    probes.report({}, [
      errorFrom("control-table", messageOf(refusal), "Correct the rows, or the names under pipelines."),
    ]);
    return [[], []];
  }
  const objects = (chosen ?? enabled).map(({ id, name }) => ({ id, name }));
  const ids = new Set(objects.map(({ id }) => id));
  const parsed = parseAll(config, await ledger.query((db) => readRows(ledger, db)), enabled);
  for (const finding of [...sharedOutputs(config, parsed), ...unmatched(config, summaries, enabled)])
    if (finding.id === undefined ? !choice : ids.has(finding.id)) probes.report({}, [finding]);
  return [parsed.filter(({ id }) => ids.has(id)), objects];
}

function withReach(findings: Finding[], rows: ParsedRow[], control: string, hasRows: boolean): Finding[] {
  return findings.map((finding) => {
    if (finding.code !== "connection") return finding;
    const users = rows.filter(({ object }) =>
      [object.source, object.sink].includes(finding.connection as string),
    ).length;
    const lost = finding.connection === control && hasRows ? " No row was checked." : "";
    return {
      ...finding,
      message: finding.message + (users > 0 ? ` So ${counted(users, "object")} could be checked only in part.` : lost),
    };
  });
}

/** Checks all that is not of one row alone, and fixes the list of objects. Like `checkSlice`, it writes nothing. */
export function openCheck(workspace: Workspace, choice: ObjectChoice, signal: AbortSignal): Promise<CheckOpening> {
  const { config } = workspace;
  const probes = new Probes(workspace, signal);
  return probing(probes, async () => {
    if (choice.triggerName !== undefined) requireTrigger(config, choice.triggerName);
    const isWhole = read(choice.only, parseOnly) === undefined && choice.triggerName === undefined;
    const { connection, table } = config.control;
    // The other databases sign in meanwhile, so that silent servers cost one wait between them.
    const others = isWhole ? [...usesOf(config, [], true)].filter(([name]) => name !== connection) : [];
    const [ledger] = await Promise.all([
      checkControlDatabase(probes),
      ...others.map(([name, { isSource }]) => probes.catalogue(name, !isSource)),
    ]);
    let [rows, objects]: [ParsedRow[], SelectedObject[]] = [[], []];
    try {
      if (ledger && table) [rows, objects] = await readObjects(probes, ledger, isWhole ? undefined : choice);
    } catch (cause) {
      if (cause instanceof Refusal) throw cause;
      const message = `The control table cannot be read: ${workspace.explain(cause)}`;
      probes.report({ connection }, [errorFrom("control-table", message, "Check the login's rights.")]);
    }
    await checkConnections(probes, usesOf(config, rows, isWhole));
    return {
      objects,
      findings: withReach(probes.findings, rows, connection, table !== undefined),
      unusable: [...probes.unusable],
    };
  });
}

/** Finds the tables of many rows in a few statements for each connection. */
async function lookUpTables(probes: Probes, subjects: Subject[]): Promise<void> {
  const wanted = subjects.flatMap(
    (subject): { connection: string; name: TableName; keep(table?: CatalogueTable): void; isSink: boolean }[] => {
      const { source, relation, sink, target } = subject.object;
      return [
        ...("table" in relation
          ? [
              {
                connection: source,
                name: relation,
                isSink: false,
                keep: (sourceTable?: CatalogueTable) => Object.assign(subject, { sourceTable }),
              },
            ]
          : []),
        ...(target.table
          ? [
              {
                connection: sink,
                name: target.table.name,
                isSink: true,
                keep: (sinkTable?: CatalogueTable) => Object.assign(subject, { sinkTable }),
              },
            ]
          : []),
      ];
    },
  );
  for (const group of groupBy(wanted, ({ connection }) => connection)) {
    const [{ connection }] = group;
    const catalogue = await probes.catalogue(
      connection,
      group.every(({ isSink }) => isSink),
    );
    await probes.test({ connection }, connection, "catalogue", async () => {
      const index = await catalogue?.lookUp(group.map(({ name }) => name));
      for (const { name, keep } of group) keep(index?.find(name));
      return [];
    });
  }
}

async function readSubjects(probes: Probes, ids: number[]): Promise<Subject[]> {
  const { config } = probes.workspace;
  const ledger = await probes.workspace.ledger();
  // The opening has reported a ledger that cannot be used.
  const remembers = await hasLedger(ledger).catch(() => false);
  const subjects: Subject[] = [];
  for (const row of await ledger.query((db) => readRows(ledger, db, ids))) {
    const [about, pipeline] = [{ id: row.Id, name: objectName(row) }, pipelineOf(config, row)];
    try {
      if (!pipeline) continue;
      const object = understood(config, row, pipeline);
      probes.report(about, settingProblems(row, object));
      subjects.push({ ...about, pipeline, row, object, progress: { sequence: 0, watermark: null } });
    } catch (cause) {
      probes.report(about, [errorFrom("row", messageOf(cause), "Correct it in the control table.")]);
    }
  }
  if (remembers) {
    await fewAtATime(subjects, ROWS_AT_ONCE, async (subject) => {
      subject.progress = await readProgress(ledger, subject.id).catch(() => subject.progress);
    });
  }
  return subjects;
}

/** Checks these rows as they are now, each against its source and its sink. */
export function checkSlice(
  workspace: Workspace,
  ids: number[],
  unusable: string[],
  signal: AbortSignal,
): Promise<Finding[]> {
  const probes = new Probes(workspace, signal, unusable);
  return probing(probes, async () => {
    try {
      const subjects = await readSubjects(probes, ids);
      await lookUpTables(probes, subjects);
      await fewAtATime(subjects, ROWS_AT_ONCE, async (subject) =>
        checkSink(probes, subject, await checkSource(probes, subject)),
      );
    } catch (cause) {
      signal.throwIfAborted();
      const message = `The rows from Id ${ids[0]} to ${ids.at(-1)} were not checked: ${workspace.explain(cause)}`;
      probes.report({}, [error("control-table", message, "Check again once the control database answers.")]);
    }
    return probes.findings;
  });
}

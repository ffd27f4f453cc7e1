import { absentFile, fileDiscovery, needsContainer } from "../connectors/addresses";
import { type CatalogueTable, TableIndex } from "../connectors/discovery/catalogue";
import type { ListedTable, NewRow, Place } from "../connectors/discovery/discovery";
import { type ConnectionSettings, connectorFor } from "../connectors/registry";
import type { Target } from "../connectors/sink";
import type { Workspace } from "../copy/workspace";
import type { Db } from "../ledger/tables";
import { insertRows, readRows } from "../ledger/whole-rows";
import { messageOf, Refusal, TransientError } from "../model/errors";
import { displayName, sameName } from "../model/names";
import { didYouMean } from "../model/suggestions";
import { chooseTables, isControlTable, ownTables } from "./add/choose-tables";
import { type Allot, allotFiles, allotTables, pathPart } from "./add/destinations";
import { type Listings, readListings } from "./add/listings";
import { newRow } from "./add/new-row";
import { type Preferences, propose } from "./add/proposal";
import { chooseRoute, type Route, type RouteRequest } from "./add/route";
import { withCatalogue } from "./catalogues";

export interface AddRequest extends RouteRequest, Omit<Preferences, "intoTables"> {
  /** Names and patterns. Without any, every table. */
  terms: string[];
  views?: boolean;
  container?: string;
  folder?: string;
  schema?: string;
  intoExisting?: boolean;
  dryRun?: boolean;
}

export interface AddedTable {
  /** Absent in a dry run. */
  id?: number;
  name: string;
  load: "full" | "delta";
  watermark?: string;
  key: string[];
  output: string;
  why: string;
  notes: string[];
}

export interface SkippedTable {
  name: string;
  /** Of the row that lists it already. */
  id?: number;
  reason: string;
}

export interface AddReport extends Omit<Route, "pipeline" | "cells"> {
  dryRun: boolean;
  pipeline: string;
  added: AddedTable[];
  skipped: SkippedTable[];
}

interface SourceSurvey {
  place: Place;
  index: TableIndex<ListedTable>;
  tables: CatalogueTable[];
  skipped: SkippedTable[];
}

const OWN = "Tidemark's own tables";
const ALREADY_LISTED = "In the control table already. To load one in another way, edit or delete its row";

function objection(table: CatalogueTable): string | undefined {
  if (isControlTable(table)) return OWN;
  if (!table.rights.includes("select")) return "The login may not read them. Grant it SELECT";
  return table.columns.some(({ type }) => type) ? undefined : "No column can be read";
}

function surveySource(workspace: Workspace, { source, terms, views }: AddRequest): Promise<SourceSurvey> {
  return withCatalogue(workspace, source, async (catalogue) => {
    const index = await catalogue.list();
    const isOwn = ownTables(index, catalogue.discovery);
    const skipped: SkippedTable[] = [];
    const isKept = ({ name }: ListedTable, reason?: string): boolean => {
      if (reason) skipped.push({ name: displayName(name), reason });
      return !reason;
    };
    const wanted = chooseTables(index, terms, source).filter(({ table, isNamed }) => {
      if (isOwn(table)) return isKept(table, OWN);
      if (isNamed || table.kind === "table") return true;
      if (table.kind === "view") return views || isKept(table, "Views. Name them, or use --views");
      return isKept(table, "Partitions, whose rows their parent table shows. Name them to copy them apart");
    });
    const described = await catalogue.describe(wanted.map(({ table }) => table));
    return {
      place: catalogue.place,
      index,
      tables: described.filter((table) => isKept(table, objection(table))),
      skipped,
    };
  });
}

/** Looks at the sink, and gives the means to find places in it once it is known which the rows have taken. */
async function surveySink(
  workspace: Workspace,
  { sink, pipeline }: Route,
  request: AddRequest,
  { place, tables }: SourceSurvey,
): Promise<{ intoTables: boolean; allot(targets: Target[]): Allot }> {
  const { config } = workspace;
  const settings = (await workspace.connections.settingsOf(sink)) as ConnectionSettings;
  const intoTables = connectorFor(settings).control !== undefined;
  const { container, folder, schema, intoExisting } = request;
  const unfit = intoTables ? { container, folder } : { schema, "into-existing": intoExisting };
  const [flag] = Object.entries(unfit).find(([, value]) => value !== undefined) ?? [];
  if (flag) throw new Refusal(`--${flag} does not apply: the sink "${sink}" holds ${intoTables ? "tables" : "files"}.`);
  if (!intoTables) {
    const layout = { container, folder: folder ?? pathPart(request.source), pipeline };
    return {
      intoTables,
      allot: (targets) => allotFiles({ ...layout, needsContainer: needsContainer(settings) }, targets),
    };
  }

  const common = { schema, sourceSchema: place.defaultSchema };
  const absent = absentFile(settings, config.file);
  const layout = absent
    ? { ...common, discovery: await fileDiscovery(absent), sinkSchema: null, existing: new TableIndex([], null) }
    : await withCatalogue(workspace, sink, async (catalogue) => {
        const existing = await catalogue.list();
        const isOwn = ownTables(existing, catalogue.discovery);
        const sources = new Set(catalogue.place.identity === place.identity ? tables.map(({ id }) => id) : []);
        const objection = (table: ListedTable): string | undefined => {
          if (sources.has(table.id))
            return "They would be copied onto themselves, since the sink is the source's own database. Use another --sink or --schema";
          if (isOwn(table) || sameName(table.name.table, config.control.table?.table ?? "")) return OWN;
          if (intoExisting) return undefined;
          return "The sink has tables of these names, whose rows a load would replace. To allow that, use --into-existing";
        };
        return {
          ...common,
          discovery: catalogue.discovery,
          sinkSchema: catalogue.place.defaultSchema,
          existing,
          objection,
        };
      });
  return { intoTables, allot: (targets) => allotTables(layout, targets) };
}

function requireWatermarks({ watermark = [] }: AddRequest, tables: CatalogueTable[]): void {
  const names = new Set(tables.flatMap(({ columns }) => columns.map(({ name }) => name)));
  const stranger = watermark.find((wanted) => ![...names].some((name) => sameName(name, wanted)));
  if (stranger === undefined || tables.length === 0) return;
  throw new Refusal(`--watermark: none of these tables has a column "${stranger}".${didYouMean(stranger, names)}`);
}

function idsOf({ sources }: Listings, index: TableIndex<ListedTable>): Map<string | undefined, number> {
  return new Map(sources.toReversed().map(({ id, name }) => [index.find(name)?.id, id]));
}

/** Lists a source's tables in the control table: all of them or, after any failure, none. */
export async function addTables(workspace: Workspace, request: AddRequest): Promise<AddReport> {
  const { config } = workspace;
  const route = chooseRoute(config, request);
  const ledger = await workspace.ledger();
  const survey = await surveySource(workspace, request);
  const { index, tables } = survey;
  requireWatermarks(request, tables);
  const sink = await surveySink(workspace, route, request, survey);
  const readTaken = async (db: Db): Promise<Listings> => readListings(config, route, await readRows(ledger, db));

  async function plan(db: Db): Promise<{ planned: [CatalogueTable, AddedTable, NewRow][]; skipped: SkippedTable[] }> {
    const taken = await readTaken(db);
    const [ids, allot] = [idsOf(taken, index), sink.allot(taken.targets)];
    const copies = new Set(taken.copies.map((name) => index.find(name)?.id));
    const skipped = [...survey.skipped];
    const planned = tables.flatMap((table): [CatalogueTable, AddedTable, NewRow][] => {
      const [name, id] = [displayName(table.name), ids.get(table.id)];
      const isCopy = copies.has(table.id) && !request.terms.some((term) => sameName(term, name));
      const place = (id !== undefined && ALREADY_LISTED) || (isCopy && OWN) || allot(table.name);
      if (typeof place === "string") {
        skipped.push({ name, id, reason: place });
        return [];
      }
      const proposal = propose(table, { ...request, intoTables: sink.intoTables });
      const { key, why, notes } = proposal;
      const watermark = proposal.watermark[0]?.name;
      const added: AddedTable = {
        name,
        load: watermark ? "delta" : "full",
        watermark,
        key,
        output: place.output,
        why,
        notes,
      };
      return [[table, added, newRow(route, table, proposal, place)]];
    });
    return { planned, skipped };
  }

  async function insert(db: Db): ReturnType<typeof plan> {
    const { planned, skipped } = await plan(db);
    if (planned.length === 0) return { planned, skipped };
    await insertRows(
      ledger,
      db,
      planned.map(([, , row]) => row),
    );
    const ids = idsOf(await readTaken(db), index);
    for (const [table, added] of planned) {
      added.id = ids.get(table.id);
      if (!Number.isInteger(added.id))
        throw new Error(`the row for ${added.name} got no Id, or was not stored as given`);
    }
    return { planned, skipped };
  }

  // Under the lock, a second `add` sees the rows of the first.
  const { planned, skipped } = request.dryRun
    ? await ledger.query(plan)
    : await ledger.exclusively(insert).catch((error) => {
        if (error instanceof Refusal || error instanceof TransientError) throw error;
        throw new Refusal(
          `Nothing was added to ${displayName(ledger.control.name)}: ${messageOf(error).replace(/\.$/, "")}. ` +
            "Check that the login may insert into it, that Id is an identity, and that any other column has a default.",
        );
      });
  const added = planned.map(([, table]) => table);
  const { source, pipeline, triggers } = route;
  return {
    dryRun: request.dryRun ?? false,
    source,
    sink: route.sink,
    pipeline: pipeline.name,
    triggers,
    added,
    skipped,
  };
}

import { type ColumnType, holds } from "../../model/columns";
import { findByName, type TableName } from "../../model/names";
import type { TableTarget } from "../sink";
import { RANK_COLUMN, stagedName } from "./staged-rows";
import type { FittedTable, Pairing } from "./target-table";
import type { Writer } from "./writer";

export interface Moves {
  /** Moves the staged rows into the table. */
  statements: string[];
  /** Counts, as `ties`, the keys for which no one row has the highest watermark. */
  countTies?: string;
}

/** A column, in SQL. */
interface Terms extends Pairing {
  name: string;
  /** Its name in staging, and the expression that gives it its type. */
  staged: string;
  value: string;
  /** For a key: a name for the form in which it is compared, and that form in staging and in the table. */
  key: string;
  stagedKey: string;
  storedKey(table: string): string;
}

function termsOf(writer: Writer, pairing: Pairing, position: number): Terms {
  const { fromStaged, keyOfStaged = fromStaged, keyOfStored = String } = pairing.target;
  const name = writer.quote(pairing.target.name);
  const staged = stagedName(position);
  return {
    ...pairing,
    name,
    staged,
    value: fromStaged(staged),
    key: `k${position}`,
    stagedKey: keyOfStaged(staged),
    storedKey: (table) => keyOfStored(`${table}.${name}`),
  };
}

function list(columns: Terms[], term: (column: Terms) => string, separator = ", "): string {
  return columns.map(term).join(separator);
}

/** SQLite takes 500 terms in one UNION, so more than this are nested. */
const MOST_UNITED = 100;

function allRowsOf(tables: string[]): string {
  if (tables.length === 1) return tables[0] as string;
  const half = tables.length >> 1;
  const terms = tables.length > MOST_UNITED ? [tables.slice(0, half), tables.slice(half)].map(allRowsOf) : tables;
  return `(${terms.map((term) => `select * from ${term}`).join(" union all ")}) as tidemark_parts`;
}

/** The watermark's columns. Undefined unless the table holds them all in types that keep their order. */
function marksAmong(columns: Terms[], names: string[]): Terms[] | undefined {
  const marks = names
    .flatMap((name) => findByName(columns, name, ({ source }) => source.name) ?? [])
    .filter(({ source, target }) => source.type.kind === target.type?.kind && source.type.kind !== "text");
  return marks.length > 0 && marks.length === names.length ? marks : undefined;
}

/** True of a stored row whose watermark is not above the new row's. */
function notNewer(table: string, marks: Terms[]): string {
  const isSpeltNumber = ({ target }: Terms): boolean =>
    target.keyOfStored !== undefined && (target.type?.kind === "instant" || target.type?.kind === "decimal");
  const ordered = (mark: Terms, key: string): string => (isSpeltNumber(mark) ? `cast(${key} as numeric)` : key);
  // Where digits are dropped, a newer row can look equal.
  const isExact = (mark: Terms): boolean =>
    holds(mark.target.type as ColumnType, mark.source.type) &&
    !(isSpeltNumber(mark) && mark.source.type.kind === "decimal");
  const operator = marks.every(isExact) ? "<=" : "<";
  const isNotAbove = (stored: Terms): string =>
    list(
      marks,
      (mark) => `${ordered(stored, stored.storedKey(table))} ${operator} ${ordered(mark, `tidemark_new.${mark.key}`)}`,
      " or ",
    );
  return list(marks, (stored) => `(${table}.${stored.name} is null or ${isNotAbove(stored)})`, " and ");
}

/** An upsert is an UPDATE and an INSERT, which every engine has, unlike MERGE. */
export function moveStatements(
  writer: Writer,
  { name: table, upsert }: TableTarget,
  staging: TableName[],
  { pairings, shape }: FittedTable,
  ranked: boolean,
): Moves {
  if (staging.length === 0) return { statements: [] };
  const target = writer.tableReference(table);
  const from = `from ${allRowsOf(staging.map(writer.tableReference))}`;
  const columns = pairings.map((pairing, position) => termsOf(writer, pairing, position));
  const keys = columns.filter(({ isKey }) => isKey);
  const insert = (select: string): string =>
    writer.insert(
      table,
      pairings.map(({ target }) => target),
      select,
    );
  if (keys.length === 0) return { statements: [insert(`select ${list(columns, ({ value }) => value)} ${from}`)] };

  // No index serves a computed key. DISTINCT has each side computed once and indexed, instead of for every pair of rows.
  const distinct = keys.some(({ target }) => target.keyOfStored) ? "distinct " : "";
  const place = ranked
    ? `rank() over (partition by ${list(keys, ({ stagedKey }) => stagedKey)} order by ${RANK_COLUMN} desc)`
    : "1";
  const marks = upsert?.sparesNewerBy && marksAmong(columns, upsert.sparesNewerBy);
  const compared = [...new Set([...keys, ...(marks ?? [])])];
  const winners = (values: Terms[]): string => {
    const terms = [
      ...values.map(({ value, staged }) => `${value} as ${staged}`),
      ...compared.map(({ stagedKey, key }) => `${stagedKey} as ${key}`),
    ];
    return `(select ${values.length > 0 ? distinct : ""}* from (select ${terms.join(", ")}, ${place} as place ${from}) as placed where place = 1) as tidemark_new`;
  };

  const changes = columns.filter(({ isKey, target }) => !isKey && !target.identity);
  const update =
    `update ${target} set ${list(changes, ({ name, staged }) => `${name} = tidemark_new.${staged}`)} from ${winners(changes)} ` +
    `where ${list(keys, ({ storedKey, key }) => `${storedKey(target)} = tidemark_new.${key}`, " and ")}`;
  const mayUpdate = changes.length > 0 && (marks || !upsert?.sparesNewerBy);
  const updates = mayUpdate ? [marks ? `${update} and ${notNewer(target, marks)}` : update] : [];

  const oldKeys = `(select ${distinct}${list(keys, ({ storedKey, key }) => `${storedKey("tidemark_stored")} as ${key}`)} from ${target} as tidemark_stored)`;
  const insertNew = insert(
    `select ${list(columns, ({ staged }) => `tidemark_new.${staged}`)} from ${winners(columns)} left join ${oldKeys} as tidemark_old ` +
      `on ${list(keys, ({ key }) => `tidemark_old.${key} = tidemark_new.${key}`, " and ")} where tidemark_old.${keys[0]?.key} is null`,
  );
  const keyList = list(keys, ({ key }) => key);
  return {
    // An updated row may point at a new one. Otherwise updating comes first, so that no row is written twice.
    statements: shape.referencesItself ? [insertNew, ...updates] : [...updates, insertNew],
    countTies: `select count(*) as ties from (select ${keyList} from ${winners([])} group by ${keyList} having count(*) > 1) as tied`,
  };
}

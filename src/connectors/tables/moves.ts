import type { TableName } from "../../model/names";
import { RANK_COLUMN, stagedName } from "./staged-rows";
import type { FittedTable } from "./target-table";
import type { Writer } from "./writer";

export interface Moves {
  /** Moves the staged rows into the table. */
  statements: string[];
  /** Counts, as `ties`, the keys for which no one row has the highest watermark. */
  countTies?: string;
}

/** An upsert is an UPDATE and an INSERT, which every engine has, unlike MERGE. */
export function moveStatements(
  writer: Writer,
  table: TableName,
  staging: TableName,
  { pairings, shape }: FittedTable,
  ranked: boolean,
): Moves {
  const target = writer.tableReference(table);
  const columns = pairings.map(({ target, isKey }, position) => ({
    isKey,
    column: target,
    name: writer.quote(target.name),
    staged: stagedName(position),
    typed: target.fromStaged(stagedName(position)),
  }));
  const insert = (select: string): string =>
    writer.insert(
      table,
      columns.map(({ column }) => column),
      select,
    );
  const from = `from ${writer.tableReference(staging)}`;
  const keys = columns.filter(({ isKey }) => isKey);
  if (keys.length === 0)
    return { statements: [insert(`select ${columns.map(({ typed }) => typed).join(", ")} ${from}`)] };

  const place = ranked
    ? `rank() over (partition by ${keys.map(({ typed }) => typed).join(", ")} order by ${RANK_COLUMN} desc)`
    : "1";
  const winners = (wanted: typeof columns): string =>
    `(select * from (select ${wanted.map(({ typed, staged }) => `${typed} as ${staged}`).join(", ")}, ${place} as place ${from}) as placed where place = 1) as tidemark_new`;
  const matches = (old: string): string =>
    keys.map(({ name, staged }) => `${old}.${name} = tidemark_new.${staged}`).join(" and ");

  const changes = columns
    .filter(({ isKey, column }) => !isKey && !column.identity)
    .map(({ name, staged }) => `${name} = tidemark_new.${staged}`);
  const updates =
    changes.length > 0
      ? [`update ${target} set ${changes.join(", ")} from ${winners(columns)} where ${matches(target)}`]
      : [];
  const insertNew = insert(
    `select ${columns.map(({ staged }) => `tidemark_new.${staged}`).join(", ")} from ${winners(columns)} ` +
      `left join ${target} as tidemark_old on ${matches("tidemark_old")} where tidemark_old.${keys[0]?.name} is null`,
  );
  const keyList = keys.map(({ staged }) => staged).join(", ");
  return {
    // An updated row may point at a new one. Otherwise updating comes first, so that no row is written twice.
    statements: shape.referencesItself ? [insertNew, ...updates] : [...updates, insertNew],
    countTies: `select count(*) as ties from (select ${keyList} from ${winners(keys)} group by ${keyList} having count(*) > 1) as tied`,
  };
}

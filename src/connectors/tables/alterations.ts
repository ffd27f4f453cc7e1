import { type Column, holds, textForm } from "../../model/columns";
import { displayName, sameName } from "../../model/names";
import type { TableTarget } from "../sink";
import { counterpart, runAll } from "./target-table";
import type { TableColumn, TableShape, Writer } from "./writer";

interface Alterations {
  additions: string[];
  widenings: string[];
}

function additions(writer: Writer, target: TableTarget, shape: TableShape, columns: Column[]): string[] {
  const statements = columns
    .filter((source) => !counterpart(shape, columns, source))
    .map((source) =>
      writer.addColumn(target.name, `${writer.quote(source.name)} ${writer.declare(source, false)} null`),
    );
  if (statements.length === 0 || shape.createdByTidemark || target.evolve) return statements;
  throw new Error(
    `${displayName(target.name)} lacks columns that the source has. Run this, or set tidemark.schemaDrift to "evolve": ${statements.join("; ")};`,
  );
}

/** Whether the column would read the source's values as something else, as an int reads the text 007. */
function reinterprets({ type, declared }: TableColumn, source: Column): boolean {
  if (type?.kind === "text") return textForm({ type, declared }) !== undefined;
  return type?.kind !== source.type.kind;
}

/** Only in our own tables: in any other, a column's type was somebody's choice. */
function widenings(writer: Writer, { name }: TableTarget, shape: TableShape, columns: Column[]): string[] {
  if (!shape.createdByTidemark) return [];
  return columns.flatMap((source) => {
    const column = counterpart(shape, columns, source);
    if (!column?.type || column.generated) return [];
    const type = writer.declare(source, shape.primaryKey.includes(column.name));
    // The engine may have nothing wider, as for a seventh fractional digit.
    if (sameName(type, column.declared)) return [];
    if (reinterprets(column, source)) {
      throw new Error(
        `Column "${column.name}" of ${displayName(name)} is ${column.declared}, but the source's values now need ${type}. Change its type, or drop the table.`,
      );
    }
    const isWider = holds(source.type, column.type) && !holds(column.type, source.type);
    return isWider ? (writer.widenColumn?.(name, column, type) ?? []) : [];
  });
}

function plan(writer: Writer, target: TableTarget, shape: TableShape | undefined, columns: Column[]): Alterations {
  if (!shape) return { additions: [], widenings: [] };
  return { additions: additions(writer, target, shape, columns), widenings: widenings(writer, target, shape, columns) };
}

/** The work that makes an existing table fit these columns, if any is needed. Throws if that is not Tidemark's to do. */
export async function findAlteration(
  writer: Writer,
  target: TableTarget,
  columns: Column[],
  signal: AbortSignal,
): Promise<(() => Promise<void>) | undefined> {
  const found = await writer.session(signal, (session) => writer.describe(session, target.name));
  if (Object.values(plan(writer, target, found, columns)).flat().length === 0) return undefined;
  return async () => {
    const { widenings } = await writer.transaction(signal, async (session) => {
      // Another object that loads this table may have been first.
      await writer.lock(session, target.name);
      const needed = plan(writer, target, await writer.describe(session, target.name), columns);
      await runAll(session, needed.additions);
      return needed;
    });
    // A key or a view can forbid widening. Values are checked anyway, so the copy may go on while they fit.
    for (const statement of widenings)
      await writer.session(signal, (session) => session.run(statement)).catch(() => {});
  };
}

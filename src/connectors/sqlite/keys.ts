import type Sqlite from "better-sqlite3";
import { formatCell, parseCell } from "../../model/cell-text";
import type { ColumnType, Instant } from "../../model/columns";
import { doubleQuote } from "../sql/reader";
import { type Session, stringLiteral } from "../tables/writer";
import { keepsText } from "./types";

/** SQLite compares these as text, though one value has many spellings. */
export function hasSpellings(declared: string, { kind }: ColumnType): boolean {
  return kind === "decimal" ? keepsText(declared) : ["date", "time", "datetime", "instant", "uuid"].includes(kind);
}

/** SQL for the one spelling by which such a key is compared. */
export function oneSpelling(type: ColumnType, reference: string): string {
  return `tidemark_key(${reference}, ${stringLiteral(JSON.stringify(type))})`;
}

export function addKeyFunction(database: Sqlite.Database): void {
  database.function("tidemark_key", { deterministic: true }, (value, typeAsJson) => {
    const type: ColumnType = JSON.parse(String(typeAsJson));
    try {
      const cell = parseCell(type, String(value));
      return type.kind === "instant" ? String((cell as Instant).ticks) : formatCell(type, cell);
    } catch {
      // A stored value that is not of the column's type matches no key.
      return null;
    }
  });
}

/** No pragma gives a column's collation, but a compound query takes it from its first SELECT. */
export async function collationOf(session: Session, table: string, column: string): Promise<string> {
  const merges = (other: string): string =>
    `(select count(*) = 1 from (select ${doubleQuote(column)} from ${doubleQuote(table)} where 0 union select 'a' union select '${other}'))`;
  const { rows } = await session.run(
    `select case when ${merges("A")} then 'nocase' when ${merges("a ")} then 'rtrim' else 'binary' end as name`,
  );
  return String(rows[0]?.name);
}

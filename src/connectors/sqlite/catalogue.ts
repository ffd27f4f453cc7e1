import { formatCell } from "../../model/cell-text";
import type { Cell, ColumnType } from "../../model/columns";
import { sameNumber } from "../../model/conversions";
import { ValueError } from "../../model/errors";
import type { TableName } from "../../model/names";
import { doubleQuote } from "../sql/reader";
import { CREATED_MARK, type Session, type TableColumn, type TableShape } from "../tables/writer";
import { keepsText, toNumber, typeOfDeclared } from "./types";

interface ColumnRow {
  name: string;
  type: string;
  notnull: number;
  pk: number;
  hidden: number;
  /** SQLite shows a collation only through an index on the column. */
  collation: string | null;
}

const COLUMNS = `
  select c.name, c.type, c."notnull", c.pk, c.hidden,
    (select x.coll from pragma_index_list(t.name) i, pragma_index_xinfo(i.name) x where x.cid = c.cid and i."unique") as collation
  from (select ? as name) t, pragma_table_xinfo(t.name) c`;

const TABLE = `
  select sql, exists (select 1 from pragma_foreign_key_list(name) where "table" = name collate nocase) as references_itself
  from sqlite_schema where name = ? collate nocase`;

const NUMBER = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;

/** What a column does with text that looks like a number. */
type Storage = "keeps text" | "keeps the number" | "must keep the spelling";

function storageOf(declared: string, type: ColumnType): Storage {
  if (keepsText(declared)) return "keeps text";
  // A numeric without a precision travels as text, but 1.50 and 1.5 are one value in it.
  return type.kind !== "text" || /^(decimal|numeric)\b/i.test(declared) ? "keeps the number" : "must keep the spelling";
}

/** A column with a numeric affinity turns any text that looks like a number into an INTEGER or a REAL. */
function asNumber(storage: Storage, text: string): bigint | number {
  const number = toNumber(text);
  const unchanged = storage === "keeps the number" ? sameNumber(String(number), text) : String(number) === text;
  if (!unchanged) throw new ValueError("SQLite would store as another number. Declare the column as TEXT");
  return number;
}

function encode(type: ColumnType, storage: Storage, cell: Cell): unknown {
  if (Number.isNaN(cell)) throw new ValueError("is NaN, which SQLite would store as NULL");
  if (type.kind === "float" || type.kind === "binary") return cell;
  if (type.kind === "boolean" || type.kind === "integer") return BigInt(cell as boolean | number | bigint);
  const text = formatCell(type, cell);
  return storage === "keeps text" || !NUMBER.test(text) ? text : asNumber(storage, text);
}

function toColumn({ name, type: declared, notnull, pk, hidden, collation }: ColumnRow): TableColumn {
  const type = typeOfDeclared(declared);
  const storage = storageOf(declared, type);
  return {
    name,
    declared,
    type,
    // Given NULL, an INTEGER PRIMARY KEY would make up a value.
    nullable: notnull === 0 && pk === 0,
    generated: hidden > 1,
    identity: false,
    // With no type, a staging column keeps each value as it was bound.
    stagedAs: collation ? `collate ${doubleQuote(collation)}` : "",
    fromStaged: (reference) => reference,
    encode: (cell) => encode(type, storage, cell),
  };
}

export async function describeTable(session: Session, { table }: TableName): Promise<TableShape | undefined> {
  const rows = (await session.run(COLUMNS, [table])).rows as unknown as ColumnRow[];
  const [found] = (await session.run(TABLE, [table])).rows;
  return (
    found && {
      columns: rows.map(toColumn),
      primaryKey: rows.filter((row) => row.pk > 0).map((row) => row.name),
      createdByTidemark: String(found.sql).includes(`/* ${CREATED_MARK} */`),
      referencesItself: found.references_itself === 1,
    }
  );
}

import { cellsIn } from "../../model/batches";
import { formatCell } from "../../model/cell-text";
import type { Cell, ColumnType } from "../../model/columns";
import { sameNumber } from "../../model/conversions";
import { ValueError } from "../../model/errors";
import type { TableName } from "../../model/names";
import { CREATED_MARK, type Session, type TableColumn, type TableShape } from "../tables/writer";
import { collationOf, keyForm } from "./keys";
import { affinityOf, keepsText, toNumber, typeOfDeclared } from "./types";

interface ColumnRow {
  name: string;
  type: string;
  notnull: number;
  pk: number;
  hidden: number;
  collation: string;
}

const COLUMNS = `select name, type, "notnull", pk, hidden from pragma_table_xinfo(?)`;

const TABLE = `
  select sql, exists (select 1 from pragma_foreign_key_list(name) where "table" = name collate nocase) as references_itself
  from sqlite_schema where name = ? collate nocase`;

const STORED_AS_IS = ["integer", "float", "binary"];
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

function toColumn(row: ColumnRow, type = typeOfDeclared(row.type)): TableColumn {
  const { name, type: declared, notnull, pk, hidden, collation } = row;
  const asKey = keyForm(declared, type);
  const storage = storageOf(declared, type);
  return {
    name,
    declared,
    type,
    // Given NULL, an INTEGER PRIMARY KEY would make up a value.
    nullable: notnull === 0 && pk === 0,
    generated: hidden > 1,
    identity: false,
    // Only with the same affinity can an index match staged keys with stored ones.
    stagedAs: `${affinityOf(declared)} collate ${collation}`,
    fromStaged: (reference) => reference,
    keyOfStaged: asKey,
    keyOfStored: asKey,
    typedAs:
      declared === ""
        ? (source) => toColumn(row, STORED_AS_IS.includes(source.type.kind) ? source.type : type)
        : undefined,
    encode: (values) => cellsIn(values).map((cell) => (cell === null ? null : encode(type, storage, cell))),
  };
}

export async function describeTable(session: Session, { table }: TableName): Promise<TableShape | undefined> {
  const rows = (await session.run(COLUMNS, [table])).rows as unknown as ColumnRow[];
  const [found] = (await session.run(TABLE, [table])).rows;
  const mayCollate = /collate|^create (view|virtual)/i.test(String(found?.sql));
  for (const row of rows) row.collation = mayCollate ? await collationOf(session, table, row.name) : "binary";
  return (
    found && {
      columns: rows.map((row) => toColumn(row)),
      primaryKey: rows.filter((row) => row.pk > 0).map((row) => row.name),
      createdByTidemark: String(found.sql).includes(`/* ${CREATED_MARK} */`),
      referencesItself: found.references_itself === 1,
    }
  );
}

import { doesNotFit, formatCell, toBuffer } from "../../model/cell-text";
import type { Cell, ColumnType } from "../../model/columns";
import { ValueError } from "../../model/errors";
import type { TableName } from "../../model/names";
import { CREATED_MARK, type Session, type TableColumn, type TableShape } from "../tables/writer";
import { tableReference } from "./names";
import { typeOfDeclared } from "./types";

interface ColumnRow {
  name: string;
  declared: string;
  /** For a domain, the type beneath it. */
  base: string;
  collation: string | null;
  nullable: boolean;
  generated: boolean;
  identity: boolean;
  in_key: boolean;
  comment: string | null;
  references_itself: boolean;
}

const COLUMNS = `
  select attname as name, format_type(atttypid, atttypmod) as declared,
    case when typtype = 'd' then format_type(typbasetype, typtypmod) else format_type(atttypid, atttypmod) end as base,
    nullif(attcollation, typcollation)::regcollation::text as collation,
    not attnotnull as nullable, attgenerated <> '' as generated, attidentity = 'a' as identity,
    exists (select from pg_constraint where conrelid = attrelid and contype = 'p' and attnum = any (conkey)) as in_key,
    exists (select from pg_constraint where conrelid = attrelid and confrelid = attrelid) as references_itself,
    obj_description(attrelid, 'pg_class') as comment
  from pg_attribute join pg_type t on t.oid = atttypid
  where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
  order by attnum`;

function encode(type: ColumnType, cell: Cell): string {
  if (type.kind === "binary") return `\\x${toBuffer(cell as Uint8Array).toString("hex")}`;
  const text = formatCell(type, cell);
  if (type.kind !== "text") return text;
  if (text.includes("\0")) throw new ValueError("has the character U+0000, which PostgreSQL cannot store");
  // The server counts code points, and would cut trailing spaces without a word.
  if (type.length !== undefined && text.length > type.length && [...text].length > type.length) throw doesNotFit(type);
  return text;
}

function toColumn({ name, declared, base, collation, nullable, generated, identity }: ColumnRow): TableColumn {
  const type = typeOfDeclared(base);
  return {
    name,
    declared,
    // A negative scale rounds to tens or more.
    type: type?.kind === "decimal" && type.scale < 0 ? undefined : type,
    nullable,
    generated,
    identity,
    stagedAs: collation ? `${declared} collate ${collation}` : declared,
    fromStaged: (reference) => reference,
    encode: (cell) => encode(type as ColumnType, cell),
  };
}

export async function describeTable(session: Session, table: TableName): Promise<TableShape | undefined> {
  const rows = (await session.run(COLUMNS, [tableReference(table)])).rows as unknown as ColumnRow[];
  const [first] = rows;
  return (
    first && {
      columns: rows.map(toColumn),
      primaryKey: rows.filter((row) => row.in_key).map((row) => row.name),
      createdByTidemark: first.comment === CREATED_MARK,
      referencesItself: first.references_itself,
    }
  );
}

import { doesNotFit, formatCell, toBuffer } from "../../model/cell-text";
import type { Cell, ColumnType } from "../../model/columns";
import { scaleDecimal } from "../../model/decimals";
import { ValueError } from "../../model/errors";
import type { TableName } from "../../model/names";
import { CREATED_MARK, type Session, type TableColumn, type TableShape } from "../tables/writer";
import { tableReference } from "./names";
import { typeOfStored } from "./types";

interface ColumnRow {
  name: string;
  declared: string;
  /** For a domain, the type beneath it and any domains between. */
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
    (with recursive chain (oid, mod, depth) as (
      select atttypid, atttypmod, 0
      union all
      select typbasetype, typtypmod, depth + 1 from chain join pg_type d using (oid) where d.typtype = 'd')
    select format_type(oid, mod) from chain order by depth desc limit 1) as base,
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

const LONGEST_NAME = 63;

/** Whether the server would keep all of a text, for the types in which it cuts or rounds beyond the type model. */
function keptWhole(base: string): (text: string) => boolean {
  if (base === "name") return (text) => Buffer.byteLength(text) <= LONGEST_NAME;
  // It is one byte, which from 128 up is written in octal.
  if (base === '"char"') return (text) => Buffer.byteLength(text) <= 1 || /^\\[0-3][0-7]{2}$/.test(text);
  // The decimals of a numeric, a time or an interval, or of each in an array. A negative scale rounds to tens or more.
  const [, scale] = /^(?:numeric\(\d+,|(?:time|interval)[^(]*\()(-?\d+)\)/.exec(base) ?? [];
  if (scale === undefined) return () => true;
  const numbers = base.startsWith("numeric") ? /[\d.]+(e[+-]?\d+)?/gi : /\.\d+/g;
  // An array's text may open with its bounds.
  return (text) =>
    (text.slice(text.indexOf("=") + 1).match(numbers) ?? []).every((part) => scaleDecimal(part, Number(scale)).exact);
}

function toColumn({ name, declared, base, collation, nullable, generated, identity }: ColumnRow): TableColumn {
  const stored = typeOfStored(base);
  const roundsToTens = stored?.kind === "decimal" && stored.scale < 0;
  const type = roundsToTens ? { ...stored, precision: stored.precision - stored.scale, scale: 0 } : stored;
  const isKept = roundsToTens || type?.kind === "text" ? keptWhole(base) : undefined;
  return {
    name,
    declared,
    type,
    nullable,
    generated,
    identity,
    stagedAs: collation ? `${declared} collate ${collation}` : declared,
    fromStaged: (reference) => reference,
    encode(cell) {
      const text = encode(type as ColumnType, cell);
      if (isKept && !isKept(text)) throw new ValueError(`does not fit ${declared}`);
      return text;
    },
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

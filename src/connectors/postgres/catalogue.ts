import type { ColumnData } from "../../model/batches";
import { doesNotFit } from "../../model/cell-text";
import type { ColumnType } from "../../model/columns";
import { scaleDecimal } from "../../model/decimals";
import { ValueError } from "../../model/errors";
import type { TableName } from "../../model/names";
import { everyRow, Strings } from "../tables/values";
import { CREATED_MARK, type Session, type TableColumn, type TableShape } from "../tables/writer";
import { copyField, jsonbField } from "./binary-copy";
import { tableReference } from "./names";
import { typeOfDeclared, typeOfStored } from "./types";

interface ColumnRow {
  name: string;
  declared: string;
  /** For a domain, the type beneath it and any domains between. */
  base: string;
  /** The same without its modifier, and that modifier. */
  bare: string;
  modifier: number;
  is_enum: boolean;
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
    format_type(base.oid, base.mod) as base, format_type(base.oid, -1) as bare, base.mod as modifier,
    (select typtype = 'e' from pg_type where oid = base.oid) as is_enum,
    nullif(attcollation, typcollation)::regcollation::text as collation,
    not attnotnull as nullable, attgenerated <> '' as generated, attidentity = 'a' as identity,
    exists (select from pg_constraint where conrelid = attrelid and contype = 'p' and attnum = any (conkey)) as in_key,
    exists (select from pg_constraint where conrelid = attrelid and confrelid = attrelid) as references_itself,
    obj_description(attrelid, 'pg_class') as comment
  from pg_attribute join pg_type t on t.oid = atttypid,
    lateral (with recursive chain (oid, mod, depth) as (
      select atttypid, atttypmod, 0
      union all
      select typbasetype, typtypmod, depth + 1 from chain join pg_type d using (oid) where d.typtype = 'd')
    select oid, mod from chain order by depth desc limit 1) as base
  where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
  order by attnum`;

/** The types that travel as text, and whose binary form is that text. */
const TAKEN_AS_TEXT = ["text", "bpchar", "character varying", "name", "json", "jsonb"];

function checkText(type: ColumnType, values: ColumnData): void {
  const strings = new Strings(values);
  if (strings.all().includes(0) && !everyRow(values, (row) => !strings.text(row).includes("\0")))
    throw new ValueError("has the character U+0000, which PostgreSQL cannot store");
  const longest = "length" in type ? type.length : undefined;
  // The server counts code points, and would cut trailing spaces without a word.
  if (longest && !everyRow(values, (row) => strings.size(row) <= longest || strings.characters(row, 1) <= longest))
    throw doesNotFit(type);
}

/** A cast to the whole type would cut a value that is too long for it. Assigning the bare type's value refuses that. */
function parser({ bare, modifier }: ColumnRow): TableColumn["parse"] {
  if (!/^interval(\[\])?$/.test(bare) || modifier < 0) return (reference) => `${reference}::${bare}`;
  // An interval's modifier says what a lone number counts.
  const input = bare === "interval" ? "interval_in" : "array_in";
  return (reference) => `${input}(textout(${reference}), 'interval'::regtype, ${modifier})::text::${bare}`;
}

const LONGEST_NAME = 63;

/** Whether the server would keep all of a text, for the types in which it cuts or rounds beyond the type model. */
function keptWhole(base: string): ((text: string) => boolean) | undefined {
  if (base === "name") return (text) => Buffer.byteLength(text) <= LONGEST_NAME;
  // It is one byte, which from 128 up is written in octal.
  if (base === '"char"') return (text) => Buffer.byteLength(text) <= 1 || /^\\[0-3][0-7]{2}$/.test(text);
  // The decimals of a numeric, a time or an interval, or of each in an array. A negative scale rounds to tens or more.
  const [, scale] = /^(?:numeric\(\d+,|(?:time|interval)[^(]*\()(-?\d+)\)/.exec(base) ?? [];
  if (scale === undefined) return undefined;
  const numbers = base.startsWith("numeric") ? /[\d.]+(e[+-]?\d+)?/gi : /\.\d+/g;
  // An array's text may open with its bounds.
  return (text) =>
    (text.slice(text.indexOf("=") + 1).match(numbers) ?? []).every((part) => scaleDecimal(part, Number(scale)).exact);
}

function toColumn(row: ColumnRow): TableColumn {
  const { name, declared, base, bare, collation, nullable, generated, identity } = row;
  const stored = typeOfStored(base);
  const roundsToTens = stored?.kind === "decimal" && stored.scale < 0;
  const type = roundsToTens ? { ...stored, precision: stored.precision - stored.scale, scale: 0 } : stored;
  const isText = typeOfDeclared(base)?.kind === "text";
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
    // Arrow's decimals cannot hold every numeric.
    isSpelt: isText && type?.kind === "decimal",
    parse: isText && !row.is_enum && !TAKEN_AS_TEXT.includes(bare) ? parser(row) : undefined,
    encode(values) {
      if (!isText) return copyField(type as ColumnType, values);
      checkText(type as ColumnType, values);
      const strings = new Strings(values);
      if (isKept && !everyRow(values, (row) => !values.getValid(row) || isKept(strings.text(row))))
        throw new ValueError(`does not fit ${declared}`);
      return bare === "jsonb" ? jsonbField(values) : copyField({ kind: "text" }, values);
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

import iconv from "iconv-lite";
import { formatCell, toBuffer } from "../../model/cell-text";
import type { Cell, ColumnType, Instant } from "../../model/columns";
import { ValueError } from "../../model/errors";
import type { TableName } from "../../model/names";
import { CREATED_MARK, type Session, type TableColumn, type TableShape } from "../tables/writer";
import { tableReference } from "./names";
import { declaration, type ResultColumn, typeOf } from "./types";

interface ColumnRow {
  name: string;
  type_name: string;
  max_length: number;
  precision: number;
  scale: number;
  collation_name: string | null;
  code_page: number | null;
  is_nullable: boolean;
  is_identity: boolean;
  is_generated: number;
  in_key: number;
  is_ours: number;
  references_itself: number;
}

const COLUMNS = `
  select c.name, coalesce(type_name(c.system_type_id), type_name(c.user_type_id)) as type_name,
    c.max_length, c.precision, c.scale, c.collation_name, c.is_nullable, c.is_identity,
    cast(collationproperty(c.collation_name, 'CodePage') as int) as code_page,
    case when c.is_computed = 1 or c.generated_always_type > 0 then 1 else 0 end as is_generated,
    (select count(*) from sys.indexes i join sys.index_columns k on k.object_id = i.object_id and k.index_id = i.index_id
      where i.object_id = c.object_id and i.is_primary_key = 1 and k.column_id = c.column_id) as in_key,
    (select count(*) from sys.extended_properties p
      where p.class = 1 and p.major_id = c.object_id and p.name = '${CREATED_MARK}') as is_ours,
    (select count(*) from sys.foreign_keys f
      where f.parent_object_id = c.object_id and f.referenced_object_id = c.object_id) as references_itself
  from sys.columns c
  where c.object_id = object_id(@1)
  order by c.column_id`;

type Check = (text: string, cell: Cell) => boolean;

/** What a type cannot hold, beyond what the type model says of it. */
const LIMITS: Record<string, Check> = {
  // It counts in 1/300 s.
  datetime: (text) => text >= "1753" && /[037]$/.test(text),
  smalldatetime: (text) => text >= "1900" && text < "2079-06-07" && text.endsWith(":00"),
  datetimeoffset: (_, cell) => Math.abs((cell as Instant).offsetMinutes) <= 14 * 60,
  money: (_, cell) => BigInt.asIntN(64, cell as bigint) === cell,
  smallmoney: (_, cell) => BigInt.asIntN(32, cell as bigint) === cell,
};

/** Outside its code page, a character would be stored as `?` or as its nearest look-alike. */
function bytesInCodePage(text: string, codePage: number): number {
  const encoding = codePage === 65001 ? "utf8" : `cp${codePage}`;
  const bytes = iconv.encode(text, encoding);
  // U+FFFD would pass for the code page's unassigned bytes, which are read as that.
  const isStandIn = encoding !== "utf8" && text.includes("\uFFFD");
  if (!isStandIn && iconv.decode(bytes, encoding, { stripBOM: false }) === text) return bytes.length;
  throw new ValueError(`has a character outside code page ${codePage}. Make the column nvarchar`);
}

function encoder(row: ColumnRow, type: ColumnType, declared: string): TableColumn["encode"] {
  const { type_name: name, code_page: codePage } = row;
  const only = <T>(fits: boolean, value: T): T => {
    if (!fits) throw new ValueError(`does not fit ${declared}`);
    return value;
  };
  const longest = ("length" in type && type.length) || Infinity;
  if (type.kind === "float") return (cell) => only(Number.isFinite(cell), cell);
  if (type.kind === "binary") {
    // A shorter value would be padded with zeros.
    const fits = ({ length }: Uint8Array): boolean => (name === "binary" ? length === longest : length <= longest);
    return (cell) => only(fits(cell as Uint8Array), toBuffer(cell as Uint8Array));
  }
  if (type.kind === "text") {
    const lengthOf = (text: string): number =>
      codePage && !name.startsWith("n") ? bytesInCodePage(text, codePage) : text.length;
    return (cell) => only(lengthOf(cell as string) <= longest, cell);
  }
  if (type.kind === "boolean" || type.kind === "integer")
    return (cell) => String(BigInt(cell as boolean | number | bigint));
  const check = LIMITS[name];
  return (cell) => {
    const text = formatCell(type, cell);
    // With a T, a date reads the same under every DATEFORMAT.
    return only(check?.(text, cell) ?? true, text.replace(" ", "T"));
  };
}

/** The driver's decimal and date types round, so those values are staged as text and cast by the server. */
function stagingType(type: ColumnType | undefined): string {
  switch (type?.kind) {
    case "boolean":
    case "integer":
      return "bigint";
    case "float":
      return "float";
    case "binary":
      return `varbinary(${type.length ?? "max"})`;
    case "text":
      return `nvarchar(${type.length && type.length <= 4_000 ? type.length : "max"})`;
    default:
      return "nvarchar(50)";
  }
}

function toColumn(row: ColumnRow): TableColumn {
  const { name, type_name: typeName, collation_name: collation } = row;
  const sizes: ResultColumn = {
    name,
    length: row.max_length < 0 ? undefined : row.max_length,
    precision: row.precision,
    scale: row.scale,
  };
  const type = typeOf(typeName, sizes);
  const declared = type ? declaration(typeName, type) : typeName;
  const collate = collation && /^\w+$/.test(collation) && /char$/.test(typeName) ? ` collate ${collation}` : "";
  // Text, binary and xml are assigned as they are staged. Casting to varchar would pass through the database's code page.
  const isCast = type?.kind !== "text" && type?.kind !== "binary";
  return {
    name,
    declared,
    type,
    collation: collate,
    nullable: row.is_nullable,
    generated: row.is_generated === 1 || typeName === "timestamp" || typeName === "rowversion",
    identity: row.is_identity,
    stagedAs: stagingType(type),
    fromStaged: (reference) => (isCast ? `cast(${reference} as ${declared})` : reference + collate),
    // SQL collations compare varchar otherwise than Unicode, and the table's index compares it as varchar.
    keyOfStaged: /^(var)?char$/.test(typeName)
      ? (reference) => `cast(${reference}${collate} as ${declared})${collate}`
      : undefined,
    encode: encoder(row, type ?? { kind: "text" }, declared),
  };
}

export async function describeTable(session: Session, table: TableName): Promise<TableShape | undefined> {
  const rows = (await session.run(COLUMNS, [tableReference(table)])).rows as unknown as ColumnRow[];
  const [first] = rows;
  return (
    first && {
      columns: rows.map(toColumn),
      primaryKey: rows.filter((row) => row.in_key > 0).map((row) => row.name),
      createdByTidemark: first.is_ours > 0,
      referencesItself: first.references_itself > 0,
    }
  );
}

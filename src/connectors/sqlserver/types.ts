import type { Cell, ColumnType } from "../../model/columns";
import type { Field } from "../sql/reader";

/** A column of a result, as `mssql` describes it. */
export interface ResultColumn {
  name: string;
  type?: { declaration: string };
  /** In bytes. */
  length?: number;
  precision?: number;
  scale?: number;
  udt?: { name: string };
}

const LONGEST_IN_ROW = 8_000;

function typeOf(
  declared: string,
  { length: bytes = Infinity, precision = 18, scale = 0 }: ResultColumn,
): ColumnType | undefined {
  const length = bytes <= LONGEST_IN_ROW ? bytes : undefined;
  const types: Record<string, ColumnType> = {
    bit: { kind: "boolean" },
    tinyint: { kind: "integer", bits: 8 },
    smallint: { kind: "integer", bits: 16 },
    int: { kind: "integer", bits: 32 },
    bigint: { kind: "integer", bits: 64 },
    real: { kind: "float", bits: 32 },
    float: { kind: "float", bits: 64 },
    decimal: { kind: "decimal", precision, scale },
    numeric: { kind: "decimal", precision, scale },
    money: { kind: "decimal", precision: 19, scale: 4 },
    smallmoney: { kind: "decimal", precision: 10, scale: 4 },
    date: { kind: "date" },
    time: { kind: "time", digits: scale },
    smalldatetime: { kind: "datetime", digits: 0 },
    datetime: { kind: "datetime", digits: 3 },
    datetime2: { kind: "datetime", digits: scale },
    datetimeoffset: { kind: "instant", digits: scale },
    uniqueidentifier: { kind: "uuid" },
    char: { kind: "text", length },
    varchar: { kind: "text", length },
    nchar: { kind: "text", length: length && length / 2 },
    nvarchar: { kind: "text", length: length && length / 2 },
    text: { kind: "text" },
    ntext: { kind: "text" },
    xml: { kind: "text" },
    binary: { kind: "binary", length },
    varbinary: { kind: "binary", length },
    image: { kind: "binary" },
  };
  return types[declared];
}

/** Guards against a driver whose parser `readExactly` no longer reaches. */
function exactCell(value: unknown, isLossy: boolean): Cell {
  if (isLossy)
    throw new Error("The SQL Server driver rounded a value. Install the tedious version that Tidemark pins.");
  return value as Cell;
}

function decoder(type: ColumnType | undefined): Field["decode"] {
  if (type?.kind === "integer" && type.bits === 64) return (value) => BigInt(value as string);
  if (type?.kind === "uuid") return (value) => (value as string).toLowerCase();
  if (type?.kind === "decimal") return (value) => exactCell(value, typeof value === "number");
  return (value) => exactCell(value, value instanceof Date);
}

export function toField(column: ResultColumn): Field {
  const declared = column.udt?.name ?? column.type?.declaration ?? "unknown";
  const type = column.udt ? undefined : typeOf(declared, column);
  return { name: column.name, declared, type, decode: decoder(type) };
}

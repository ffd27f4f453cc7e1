import { doesNotFit } from "../../model/cell-text";
import { type Cell, type Column, type ColumnType, MOST_DECIMAL_DIGITS } from "../../model/columns";
import { parseExactly } from "../../model/conversions";
import { TICK_DIGITS } from "../../model/moments";

/** A REAL is sure to keep this many digits. */
const DIGITS_OF_REAL = 15;
const POWERS_OF_TEN = Array.from({ length: DIGITS_OF_REAL + 1 }, (_, power) => Number(`1e${power}`));

/** Follows SQLite's rules of affinity, after the names that mean more to people than to SQLite. */
export function typeOfDeclared(declared: string): ColumnType {
  const [, name = "", first, second = "0"] = /^([^(]*)(?:\(\s*(\d+)\s*(?:,\s*(\d+))?)?/.exec(declared) ?? [];
  const digits = Math.min(Number(first ?? TICK_DIGITS), TICK_DIGITS);
  const [precision, scale] = [Number(first), Number(second)];
  switch (name.trim().toLowerCase()) {
    case "bit":
    case "bool":
    case "boolean":
      return { kind: "boolean" };
    case "decimal":
    case "decimal_text":
    case "numeric":
      // Without a precision no decimal type is sure to hold every value, but text is.
      return precision > 0 && precision <= MOST_DECIMAL_DIGITS && scale <= precision
        ? { kind: "decimal", precision, scale }
        : { kind: "text" };
    case "money":
      return { kind: "decimal", precision: 19, scale: 4 };
    case "smallmoney":
      return { kind: "decimal", precision: 10, scale: 4 };
    case "date":
      return { kind: "date" };
    case "time":
    case "time without time zone":
      return { kind: "time", digits };
    case "datetime":
    case "datetime2":
    case "smalldatetime":
    case "timestamp":
    case "timestamp without time zone":
      return { kind: "datetime", digits };
    case "datetimeoffset":
    case "timestamptz":
    case "timestamp with time zone":
      return { kind: "instant", digits };
    case "uuid":
    case "uniqueidentifier":
      return { kind: "uuid" };
    case "bytea":
    case "image":
      return { kind: "binary" };
  }
  if (/int/i.test(name)) return { kind: "integer", bits: 64 };
  if (/char|clob|text/i.test(name)) return { kind: "text" };
  if (/blob|binary/i.test(name)) return { kind: "binary" };
  return /real|floa|doub/i.test(name) ? { kind: "float", bits: 64 } : { kind: "text" };
}

/** SQLite lets any column hold any value, so each one is checked against the declared type. */
export function decodeValue(type: ColumnType, value: unknown): Cell {
  if ((typeof value === "object") !== (type.kind === "binary")) throw doesNotFit(type);
  if (typeof value === "object") return value as Buffer;
  if (type.kind === "text" && typeof value === "string") return value;
  if (type.kind === "boolean" && (value === 0n || value === 1n)) return value === 1n;
  if (type.kind === "decimal" && typeof value !== "string") {
    // No two decimals of so few digits are the same REAL, so one that gives it back is its shortest text.
    const factor = POWERS_OF_TEN[type.scale] ?? Number.NaN;
    const unscaled = Math.round(Number(value) * factor);
    const limit = POWERS_OF_TEN[Math.min(type.precision, DIGITS_OF_REAL)] as number;
    if (Math.abs(unscaled) < limit && unscaled / factor === Number(value)) return BigInt(unscaled);
  }
  if (type.kind === "float" && typeof value === "number") return value;
  if (type.kind === "integer" && typeof value === "bigint") return value;
  return parseExactly(type, String(value));
}

/** The reverse of `typeOfDeclared`. */
export function declare({ type }: Column): string {
  switch (type.kind) {
    case "float":
      return "real";
    case "decimal":
      // "text" in a type's name keeps SQLite from turning the digits into a REAL.
      return `${type.precision > DIGITS_OF_REAL ? "decimal_text" : "decimal"}(${type.precision},${type.scale})`;
    case "binary":
      return "blob";
    case "time":
    case "datetime":
      return `${type.kind}(${type.digits})`;
    case "instant":
      return `datetimeoffset(${type.digits})`;
    default:
      return type.kind;
  }
}

/** A decimal text as SQLite stores it in a numeric column: an INTEGER if it is one, or else the nearest REAL. */
export function toNumber(text: string): bigint | number {
  const [, whole] = /^(-?\d{1,19})(?:\.0+)?$/.exec(text) ?? [];
  return whole !== undefined && BigInt.asIntN(64, BigInt(whole)) === BigInt(whole) ? BigInt(whole) : Number(text);
}

export function affinityOf(declared: string): string {
  if (/int/i.test(declared)) return "integer";
  if (/char|clob|text/i.test(declared)) return "text";
  if (/^(any)?$|blob/i.test(declared)) return "blob";
  return /real|floa|doub/i.test(declared) ? "real" : "numeric";
}

/** Whether a column of this type stores text as it is, even text that looks like a number. */
export function keepsText(declared: string): boolean {
  return ["text", "blob"].includes(affinityOf(declared));
}

/** The one type model. A source derives it from its metadata, never from values. */
export type ColumnType =
  | { kind: "boolean" }
  /** 8 bits are unsigned, as SQL Server's tinyint is. */
  | { kind: "integer"; bits: 8 | 16 | 32 | 64 }
  | { kind: "float"; bits: 32 | 64 }
  | { kind: "decimal"; precision: number; scale: number }
  | { kind: "text"; length?: number }
  | { kind: "binary"; length?: number }
  | { kind: "uuid" }
  | { kind: "date" }
  | { kind: "time"; digits: number }
  /** A wall-clock reading, with no zone. */
  | { kind: "datetime"; digits: number }
  | { kind: "instant"; digits: number };

export interface Column {
  name: string;
  type: ColumnType;
  /** The type as the source's engine spells it. */
  declared: string;
  /** Lets a sink on the same engine keep a type that says more than `type` does. */
  native?: { engine: string; type: string };
}

/** Ticks since 1970 in UTC, and the offset in which the source showed them. */
export interface Instant {
  ticks: bigint;
  offsetMinutes: number;
}

/**
 * One value, in a form that loses nothing:
 * a `number` for floats, integers to 32 bits and dates (days since 1970);
 * a `bigint` for 64-bit integers, decimals (unscaled), times and date-times (ticks of 100 ns).
 */
export type Cell = boolean | number | bigint | string | Uint8Array | Instant;

export const MOST_DECIMAL_DIGITS = 38;

function within(inner: number | undefined, outer: number | undefined): boolean {
  return (inner ?? Infinity) <= (outer ?? Infinity);
}

/** Whether `outer` is the same kind of type as `inner`, and holds all its values. */
export function holds(outer: ColumnType, inner: ColumnType): boolean {
  if (outer.kind !== inner.kind) return false;
  switch (inner.kind) {
    case "integer":
    case "float":
      return inner.bits <= (outer as typeof inner).bits;
    case "decimal": {
      const { precision, scale } = outer as typeof inner;
      return inner.scale <= scale && inner.precision - inner.scale <= precision - scale;
    }
    case "text":
    case "binary":
      return within(inner.length, (outer as typeof inner).length);
    case "time":
    case "datetime":
    case "instant":
      return inner.digits <= (outer as typeof inner).digits;
    default:
      return true;
  }
}

/** The name of a type that travels as text but is more than text, such as jsonb, xml or an array. */
export function textForm({ type, declared }: Pick<Column, "type" | "declared">): string | undefined {
  const isPlain = /^$|char|text|clob/i.test(declared) && !declared.endsWith("[]");
  return type.kind === "text" && !isPlain ? declared : undefined;
}

export function describeType(type: ColumnType): string {
  switch (type.kind) {
    case "integer":
    case "float":
      return `${type.kind}${type.bits}`;
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "text":
    case "binary":
      return type.length === undefined ? type.kind : `${type.kind}(${type.length})`;
    case "time":
    case "datetime":
    case "instant":
      return `${type.kind}(${type.digits})`;
    default:
      return type.kind;
  }
}

export function isPadded({ declared }: Pick<Column, "declared">): boolean {
  return /^(n?char|character|bpchar|binary)\s*(\(|$)/i.test(declared);
}

/** Changes when an edit of the column's type makes its old values read otherwise, as a longer `char` pads them more. */
export function valueForm(column: Column): string {
  return column.type.kind === "float" || isPadded(column) ? describeType(column.type) : column.type.kind;
}

import type { Column, ColumnType } from "../../model/columns";
import { CONVERTED, DECIMAL, ELEMENT, INTEGER, LOGICAL, OPTIONAL, PHYSICAL, TIME, UNIT } from "./spec";
import { binary, bool, i8, i32, list, struct, type Thrift } from "./thrift-writer";

/** How a type's values are stored. */
export interface Storage {
  physical: keyof typeof PHYSICAL;
  /** A value's bytes, or 0 if each starts with its length. A boolean has one until its page is packed. */
  width: number;
}

const INT32: Storage = { physical: "int32", width: 4 };
const INT64: Storage = { physical: "int64", width: 8 };

export function storageOf(type: ColumnType): Storage {
  switch (type.kind) {
    case "boolean":
      return { physical: "boolean", width: 1 };
    case "integer":
      return type.bits === 64 ? INT64 : INT32;
    case "float":
      return { physical: type.bits === 32 ? "float" : "double", width: type.bits / 8 };
    case "decimal":
      if (type.precision <= 18) return type.precision <= 9 ? INT32 : INT64;
      return { physical: "fixedBytes", width: Math.ceil((type.precision * Math.log2(10) + 1) / 8) };
    case "text":
    case "uuid":
    case "binary":
      return { physical: "bytes", width: 0 };
    case "date":
      return INT32;
    case "time":
    case "datetime":
    case "instant":
      return INT64;
  }
}

type Fields = Record<number, Thrift>;

/** Old readers know only the converted type. */
function annotated(converted: number, logical: number, details?: Fields): Fields {
  return { [ELEMENT.converted]: i32(converted), [ELEMENT.logical]: struct({ [logical]: struct(details) }) };
}

function inMicroseconds(isUtc: boolean): Fields {
  return { [TIME.isUtc]: bool(isUtc), [TIME.unit]: struct({ [UNIT.micros]: struct() }) };
}

function annotationOf(type: ColumnType): Fields {
  switch (type.kind) {
    case "integer": {
      if (type.bits > 16) return {};
      const details = { [INTEGER.bits]: i8(type.bits), [INTEGER.isSigned]: bool(type.bits === 16) };
      return annotated(type.bits === 16 ? CONVERTED.int16 : CONVERTED.uint8, LOGICAL.integer, details);
    }
    case "decimal": {
      const [scale, precision] = [i32(type.scale), i32(type.precision)];
      return {
        [ELEMENT.scale]: scale,
        [ELEMENT.precision]: precision,
        ...annotated(CONVERTED.decimal, LOGICAL.decimal, { [DECIMAL.scale]: scale, [DECIMAL.precision]: precision }),
      };
    }
    case "text":
    case "uuid":
      return annotated(CONVERTED.utf8, LOGICAL.string);
    case "date":
      return annotated(CONVERTED.date, LOGICAL.date);
    case "time":
      return annotated(CONVERTED.timeMicros, LOGICAL.time, inMicroseconds(false));
    case "datetime":
    case "instant":
      return annotated(CONVERTED.timestampMicros, LOGICAL.timestamp, inMicroseconds(type.kind === "instant"));
    default:
      return {};
  }
}

function elementOf({ name, type }: Column): Thrift {
  const { physical, width } = storageOf(type);
  return struct({
    [ELEMENT.type]: i32(PHYSICAL[physical]),
    [ELEMENT.length]: physical === "fixedBytes" ? i32(width) : undefined,
    [ELEMENT.repetition]: i32(OPTIONAL),
    [ELEMENT.name]: binary(name),
    ...annotationOf(type),
  });
}

export function schemaOf(columns: Column[]): Thrift {
  const root = struct({ [ELEMENT.name]: binary("schema"), [ELEMENT.children]: i32(columns.length) });
  return list([root, ...columns.map(elementOf)]);
}

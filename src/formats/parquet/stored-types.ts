import type { Column } from "../../model/columns";
import type { StoredFile } from "../format";
import { readLayout } from "./layout";
import { schemaOf } from "./schema";
import { CONVERTED, ELEMENT, FILE, LOGICAL, MAGIC, TIME } from "./spec";
import { readStruct, type ThriftValue, textOf } from "./thrift-reader";
import { serialize, struct, TRUE } from "./thrift-writer";

/** By column, the type that a reader sees, in words. */
export type StoredTypes = Map<string, string>;

const PHYSICAL_NAMES = ["boolean", "int32", "int64", "INT96", "float", "double", "binary", "binary"];
const UNITS = ["", "milliseconds", "microseconds", "nanoseconds"];
const LOGICAL_UUID = 14;
const CONVERTED_NAMES: Record<number, string> = {
  0: "text",
  4: "text",
  6: "date",
  7: "time in milliseconds",
  8: "time in microseconds",
  9: "UTC timestamp in milliseconds",
  10: "UTC timestamp in microseconds",
  11: "uint8",
  12: "uint16",
  13: "uint32",
  14: "uint64",
  15: "int8",
  16: "int16",
  19: "JSON",
};

function typeOf(footer: Buffer, { members }: ThriftValue): string {
  const number = (id: number): number | undefined => members[id]?.integer;
  const logical = members[ELEMENT.logical]?.members ?? [];
  const [time, timestamp] = [logical[LOGICAL.time], logical[LOGICAL.timestamp]];
  const unit = UNITS[(time ?? timestamp)?.members[TIME.unit]?.members.findIndex(Boolean) ?? 0];
  if (time) return `time in ${unit}`;
  if (timestamp) {
    // A field's header holds a boolean's value.
    const header = footer[(timestamp.members[TIME.isUtc]?.start ?? 0) - 1] ?? 0;
    return `${(header & 15) === TRUE ? "UTC " : ""}timestamp in ${unit}`;
  }
  if (logical[LOGICAL_UUID]) return "UUID";
  const converted = number(ELEMENT.converted) ?? -1;
  if (converted === CONVERTED.decimal) return `decimal(${number(ELEMENT.precision)},${number(ELEMENT.scale) ?? 0})`;
  return CONVERTED_NAMES[converted] ?? PHYSICAL_NAMES[number(ELEMENT.type) ?? -1] ?? "nested";
}

function typesIn(footer: Buffer): StoredTypes {
  const [, ...elements] = readStruct(footer).members[FILE.schema]?.members ?? [];
  const types: StoredTypes = new Map();
  let nested = 0;
  for (const element of elements) {
    if (nested > 0) nested--;
    else types.set(textOf(footer, element.members[ELEMENT.name] as ThriftValue), typeOf(footer, element));
    nested += element.members[ELEMENT.children]?.integer ?? 0;
  }
  return types;
}

/** Of any writer's file. */
export async function storedTypes(file: StoredFile): Promise<StoredTypes> {
  return typesIn((await readLayout(file)).outline.subarray(MAGIC.length));
}

export function typesToStore(columns: Column[]): StoredTypes {
  return typesIn(serialize(struct({ [FILE.schema]: schemaOf(columns) })));
}

import type { TableName } from "../../model/names";
import { doubleQuote } from "../sql/reader";

export function tableReference({ schema, table }: TableName): string {
  return schema ? `${doubleQuote(schema)}.${doubleQuote(table)}` : doubleQuote(table);
}

export function placeholder(position: number): string {
  return `$${position}`;
}

import type { TableName } from "../../model/names";

export function quote(name: string): string {
  return `[${name.replaceAll("]", "]]")}]`;
}

export function tableReference({ schema, table }: TableName): string {
  return schema ? `${quote(schema)}.${quote(table)}` : quote(table);
}

export function placeholder(position: number): string {
  return `@${position}`;
}

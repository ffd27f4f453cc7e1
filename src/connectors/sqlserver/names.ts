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

/** Waits for the lock that the parameter names, and holds it until the transaction ends. */
export function takeLock(parameter: string): string {
  return `declare @outcome int;
    exec @outcome = sp_getapplock @Resource = ${parameter}, @LockMode = 'Exclusive', @LockOwner = 'Transaction';
    if @outcome < 0 throw 50000, 'A lock that Tidemark takes was not granted.', 1;`;
}

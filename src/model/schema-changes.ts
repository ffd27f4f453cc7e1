import { type Column, describeType, holds } from "./columns";

export type SchemaColumn = Pick<Column, "name" | "type">;

/** `carry` and `evolve` accept added and widened columns; `evolve` also adds them to tables that are not ours. */
export const DRIFT_POLICIES = ["carry", "evolve", "fail"] as const;
export type DriftPolicy = (typeof DRIFT_POLICIES)[number];

export interface SchemaChange {
  text: string;
  /** Whether it can lose data or break a reader of the earlier output. */
  breaking: boolean;
}

export function schemaChanges(before: SchemaColumn[], after: SchemaColumn[]): SchemaChange[] {
  const oldTypes = new Map(before.map(({ name, type }) => [name, type]));
  const newNames = new Set(after.map(({ name }) => name));
  const dropped = before.filter(({ name }) => !newNames.has(name));
  return [
    ...dropped.map(({ name }) => ({ text: `"${name}" was dropped`, breaking: true })),
    ...after.flatMap(({ name, type }) => {
      const old = oldTypes.get(name);
      if (!old) return [{ text: `"${name}" was added as ${describeType(type)}`, breaking: false }];
      if (describeType(old) === describeType(type)) return [];
      return [
        { text: `"${name}" went from ${describeType(old)} to ${describeType(type)}`, breaking: !holds(type, old) },
      ];
    }),
  ];
}

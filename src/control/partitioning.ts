import { parseParts } from "../config/schema";
import type { Partitioning } from "../connectors/slices";
import type { ControlRow, RowSummary } from "./row";
import { Settings } from "./settings";

const OPTIONS = ["None", "DynamicRange", "PhysicalPartitionsOfTable"] as const;
const ASKS_FOR_PARTS = /"\s*(DynamicRange|PhysicalPartitionsOfTable)\s*"/i;

/** Without parsing the cell, which is too slow for every row of every run. */
export function mayAskForParts(row: RowSummary): boolean {
  return ASKS_FOR_PARTS.test(row.CopySourceSettings ?? "");
}

/** `options` are the row's own, and `parts` is its pipeline's. */
export function parsePartitioning(row: ControlRow, options: Settings, parts: number): Partitioning | undefined {
  const source = Settings.of(row, "CopySourceSettings");
  const option = source.choice("partitionOption", OPTIONS) ?? "None";
  const count = options.parsed("parts", parseParts) ?? parts;
  if (option === "None") return undefined;
  if (option === "PhysicalPartitionsOfTable") return { isPhysical: true, count };
  // The wizard writes these flat. A copy activity nests them, and people paste from one.
  const text = (key: string): string | undefined =>
    (source.text(key) ?? source.child("partitionSettings").text(key))?.trim();
  return {
    count,
    column: text("partitionColumnName"),
    lower: text("partitionLowerBound"),
    upper: text("partitionUpperBound"),
  };
}

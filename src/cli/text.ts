import type { Counts } from "../ledger/attempts";
import type { ObjectReport } from "../ledger/history";
import { counted } from "../model/plural";
import type { Flags } from "./outcome";

/** Pads every column but the last. */
export function columns(rows: string[][], indent = ""): string[] {
  const widths = rows.reduce<number[]>(
    (widest, row) => row.map((cell, index) => Math.max(cell.length, widest[index] ?? 0)),
    [],
  );
  return rows.map((row) => (indent + row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join("  ")).trimEnd());
}

export function rowCount(rows: number): string {
  return counted(rows, "row");
}

export function utc(time: string): string {
  return `${time.slice(0, 19).replace("T", " ")} UTC`;
}

export function countsText({ total: _, ...counts }: Partial<Counts>): string {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([status, count]) => `${count} ${status}`)
    .join(", ");
}

export function countByStatus(objects: ObjectReport[]): Partial<Counts> {
  const counts: Partial<Counts> = { copied: 0, skipped: 0, failed: 0 };
  for (const { status } of objects) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

export function windowText({ window }: ObjectReport): string {
  if (!window) return "";
  const { low, high, includesLow } = window;
  if (includesLow && low !== null) return `from ${low} up to ${high}`;
  if (high === null || high === low) return low === null ? "no rows yet" : `nothing after ${low}`;
  return low === null ? `up to ${high}` : `after ${low} up to ${high}`;
}

export function failureLines(objects: ObjectReport[]): string[] {
  const failed = objects.filter((object) => object.status === "failed");
  return failed.map(({ id, name, error }) => `  ${name} (Id ${id}): ${error}`);
}

export function shellWord(text: string): string {
  return /^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function retryHint(runId: string, { config }: Flags): string {
  return `To rerun only what did not succeed: tidemark retry --run ${runId}${config ? ` --config ${shellWord(config)}` : ""}`;
}

import { createHash } from "node:crypto";
import type { Connections } from "../connectors/connections";
import type { StagingKey } from "../connectors/sink";
import type { CopyObject, Delta } from "../control/copy-object";
import { START_KEY, type WatermarkMove } from "../control/stored-watermark";
import type { Progress } from "../ledger/progress";
import type { Column } from "../model/columns";
import { messageOf } from "../model/errors";
import type { SchemaColumn } from "../model/schema-changes";
import { isTemporal, lowerBound, type Window } from "../model/watermarks";

export interface PlanRequest {
  object: CopyObject;
  /** In seconds. The run's wins over the row's, and the row's over the trigger's. */
  lookback: { ofRun?: number; ofTrigger: number };
  progress: Progress;
  staging: StagingKey;
}

/** What one copy reads and where it writes, as plain data. */
export interface Plan
  extends Pick<CopyObject, "source" | "relation" | "isolation" | "mappings" | "sink" | "drift" | "times"> {
  window?: Window;
  /** Absent if the watermark stays. */
  move?: WatermarkMove;
  ranked: boolean;
  /** What the source's schema is kept under, and its columns at the last copy. */
  schemaKey: string;
  knownColumns?: SchemaColumn[];
  output: unknown;
}

function settingProblem(key: string, problem: string): Error {
  return new Error(`DataLoadingBehaviorSettings.${key} ${problem}.`);
}

function lookbackFor(column: Column, delta: Delta, { ofRun, ofTrigger }: PlanRequest["lookback"]): number {
  if (isTemporal(column.type)) return ofRun ?? delta.lookback ?? ofTrigger;
  if (!delta.lookback) return 0;
  throw settingProblem(
    "tidemark.waterMarkIncrement",
    `needs a date or time, but "${column.name}" is ${column.declared}. Remove it`,
  );
}

function boundFrom(column: Column, { start }: Delta, lookback: number): string | null {
  try {
    return start === null ? null : lowerBound(column.type, start, lookback);
  } catch (error) {
    throw settingProblem(
      START_KEY,
      `"${start?.slice(0, 100)}" ${messageOf(error)}. Column "${column.name}" is ${column.declared}`,
    );
  }
}

async function planWindow(
  connections: Connections,
  { object, lookback, progress }: PlanRequest,
  delta: Delta,
  signal: AbortSignal,
): Promise<Pick<Plan, "window" | "move">> {
  if (delta.start === null && progress.watermark !== null) {
    throw settingProblem(
      START_KEY,
      `is missing, though rows up to ${progress.watermark} were copied. Set it to that, or lower to copy them again`,
    );
  }
  const source = await connections.source(object.source);
  const reading = { relation: object.relation, isolation: object.isolation, signal };
  const column = await source.watermarkColumn(reading, delta.column);
  const start = boundFrom(column, delta, 0);
  const low = boundFrom(column, delta, lookbackFor(column, delta, lookback));
  // Asking only above the start lets the source do the ordering, and the watermark cannot move back.
  const highest = await source.highest(reading, column, start);
  return {
    window: { column, low, high: highest ?? start },
    move: highest === null ? undefined : { column: delta.column, start: delta.start, to: highest },
  };
}

/** Reads the source's metadata and highest watermark. Writes nothing. */
export async function planCopy(connections: Connections, request: PlanRequest, signal: AbortSignal): Promise<Plan> {
  const { object, progress, staging } = request;
  const { target, delta, timeoutSeconds: _, ...carried } = object;
  const { window, move } = delta ? await planWindow(connections, request, delta, signal) : ({} as Partial<Plan>);
  const sink = await connections.sink(object.sink);
  const output = sink.plan({
    target,
    staging,
    sequence: progress.sequence + 1,
    delta: window && { high: window.high },
  });
  const schemaKey = createHash("sha256")
    .update(JSON.stringify([object.source, object.relation, object.mappings]))
    .digest("hex")
    .slice(0, 16);
  const knownColumns = progress.schema?.of === schemaKey ? progress.schema.columns : undefined;
  return { ...carried, window, move, ranked: sink.needsRank?.(output) ?? false, schemaKey, knownColumns, output };
}

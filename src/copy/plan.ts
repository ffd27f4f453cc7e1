import type { Connections } from "../connectors/connections";
import type { StagingKey } from "../connectors/sink";
import { type CopyObject, type Delta, sourceKey } from "../control/copy-object";
import { START_KEY, type WatermarkMove } from "../control/stored-watermark";
import type { Output } from "../ledger/outputs";
import type { Progress } from "../ledger/progress";
import type { SourceSchema } from "../ledger/source-schemas";
import type { Column } from "../model/columns";
import { digest } from "../model/digest";
import { messageOf } from "../model/errors";
import type { SchemaColumn } from "../model/schema-changes";
import { isTemporal, lowerBound, type Window } from "../model/watermarks";

export interface PlanRequest {
  object: CopyObject;
  /** In seconds. The run's wins over the row's, and the row's over the trigger's. */
  lookback: { ofRun?: number; ofTrigger: number };
  progress: Progress;
  staging: StagingKey;
  /** The last output of a full load. */
  earlier?: Output;
}

/** What one copy reads and where it writes, as plain data. */
export interface Plan
  extends Pick<CopyObject, "source" | "relation" | "isolation" | "mappings" | "sink" | "drift" | "times"> {
  window?: Window;
  /** Absent if the watermark stays. */
  move?: WatermarkMove;
  ranked: boolean;
  schemaKey: Omit<SourceSchema, "columns">;
  /** As of the last copy from this source. */
  knownColumns?: SchemaColumn[];
  knownWatermark: string | null;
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
  { object, lookback }: PlanRequest,
  delta: Delta,
  signal: AbortSignal,
): Promise<Pick<Plan, "window" | "move">> {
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
  const schemaKey = { source: sourceKey(object), mappings: digest(object.mappings ?? []) };
  // What the ledger knows of an Id says nothing once its row names another source.
  const known = progress.schema?.source === schemaKey.source ? progress : undefined;
  const knownWatermark = known?.watermark ?? null;
  const knownColumns = known?.schema?.mappings === schemaKey.mappings ? known.schema.columns : undefined;
  if (delta?.start === null && knownWatermark !== null) {
    throw settingProblem(
      START_KEY,
      `is missing, though rows up to ${knownWatermark} were copied. Set it to that, or lower to copy them again`,
    );
  }

  const { window, move } = delta ? await planWindow(connections, request, delta, signal) : ({} as Partial<Plan>);
  const sink = await connections.sink(object.sink);
  const output = sink.plan({
    target,
    staging,
    sequence: progress.sequence + 1,
    delta: window && { high: window.high },
    earlier: request.earlier?.location,
  });
  const ranked = sink.needsRank?.(output) ?? false;
  return { ...carried, window, move, ranked, schemaKey, knownColumns, knownWatermark, output };
}

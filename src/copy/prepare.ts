import type { StagingKey } from "../connectors/sink";
import { seriesKey, targetKey } from "../control/copy-object";
import type { Claim } from "../ledger/leases";
import type { Ledger } from "../ledger/ledger";
import type { Memory } from "../ledger/memory";
import { listOutputs } from "../ledger/outputs";
import { readProgress } from "../ledger/progress";
import type { SealedCopy } from "../ledger/seals";
import { offerSchema } from "../ledger/source-schemas";
import { retryTransient } from "../model/retry";
import { boundsOf } from "../model/watermarks";
import { Overlap } from "./delta/overlap";
import { type Plan, type PlanRequest, planCopy } from "./plan";
import { SchemaChanged, type StagedCopy, stageCopy } from "./stage";
import type { MissingRows } from "./verify/missing-rows";
import { withWatchdog } from "./watchdog";
import type { Workspace } from "./workspace";

export interface Preparation extends Pick<PlanRequest, "object" | "lookbacks"> {
  workspace: Workspace;
  ledger: Ledger;
  claim: Claim;
  staging: StagingKey;
  /** For a repair. */
  missing?: MissingRows;
  signal: AbortSignal;
}

async function stageRows(preparation: Preparation, plan: Plan): Promise<StagedCopy & { memory?: Memory }> {
  const { workspace, ledger, claim, object, missing, signal: outer } = preparation;
  const { window, remembering } = plan;
  const filter = missing?.recopies ? undefined : missing?.filter;
  try {
    const { staged, overlap } = await retryTransient(async () => {
      const overlap = window && remembering && (await Overlap.load(ledger, claim, window, remembering));
      const staged = await withWatchdog(object.stallSeconds, outer, (signal, moved) =>
        stageCopy(plan, { connections: workspace.connections, signal, moved, overlap, filter }),
      );
      return { staged, overlap };
    }, outer);
    return { ...staged, memory: await overlap?.save() };
  } catch (error) {
    if (!(error instanceof SchemaChanged)) throw error;
    await offerSchema(ledger, claim, { ...plan.schemaKey, columns: error.columns });
    throw new Error(
      `${error.message}. If that is meant, run "tidemark accept-schema --only ${claim.objectId}", then retry.`,
    );
  }
}

/** Plans and stages a copy, and gives what is to be sealed. Until then nothing that it wrote counts. */
export async function prepareCopy(preparation: Preparation): Promise<SealedCopy> {
  const { workspace, ledger, claim, object, lookbacks, staging, missing, signal } = preparation;
  const { connections } = workspace;
  const { runId, attempt, objectId, fence } = claim;
  const progress = await readProgress(ledger, objectId);
  const series = seriesKey(object);
  const [earlier] = object.delta ? [] : await listOutputs(ledger, objectId, series, 1);
  const repair = missing && { low: missing.low, includesNull: missing.includesNull };
  const request = { object, lookbacks, progress, staging, earlier, repair };
  const plan = await retryTransient(
    () => withWatchdog(object.stallSeconds, signal, (signal) => planCopy(connections, request, signal)),
    signal,
  );
  const readAt = new Date().toISOString();
  const { columns, rows, warnings, staged, memory } = await stageRows(preparation, plan);
  const sink = await connections.sink(plan.sink);
  const prepared = staged ? await retryTransient(() => sink.prepare(plan.output, staged.part), signal) : undefined;
  const start = object.delta?.start;
  return {
    runId,
    attempt,
    fence,
    sink: plan.sink,
    target: targetKey(object),
    series,
    prepared,
    sequence: progress.sequence + (prepared ? 1 : 0),
    readAt,
    rows,
    bytes: staged?.bytes ?? 0,
    window: plan.window && boundsOf(plan.window),
    range: start === undefined || repair ? undefined : { start, end: plan.move?.to ?? start },
    isFirstLoad: !repair && plan.window?.includesNull === true,
    move: plan.move,
    watermark: plan.move?.to ?? plan.knownWatermark,
    schema: { ...plan.schemaKey, columns },
    memory: memory ?? (progress.memory && null),
    warnings,
    timeoutSeconds: object.timeoutSeconds,
  };
}

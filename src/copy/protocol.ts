import { findPipeline } from "../config/config";
import type { StagingKey } from "../connectors/sink";
import { type CopyObject, parseObject, seriesKey, targetKey } from "../control/copy-object";
import { type Lookbacks, lookbacksFor } from "../control/lookbacks";
import { readRow } from "../ledger/control-rows";
import type { Claim } from "../ledger/leases";
import type { Ledger } from "../ledger/ledger";
import type { Memory } from "../ledger/memory";
import { listOutputs } from "../ledger/outputs";
import { readProgress } from "../ledger/progress";
import { isSealed, type SealedCopy, seal } from "../ledger/seals";
import { offerSchema } from "../ledger/source-schemas";
import { TransientError } from "../model/errors";
import { retryTransient } from "../model/retry";
import { boundsOf } from "../model/watermarks";
import { Overlap } from "./delta/overlap";
import { finishInherited, finishOwn } from "./finish";
import { type Plan, planCopy } from "./plan";
import { SchemaChanged, type StagedCopy, stageCopy } from "./stage";
import { withTimeout } from "./timeout";
import { withWatchdog } from "./watchdog";
import type { Workspace, WritableLedger } from "./workspace";

/** The steps of one copy, from a claim to its record. */
export class ClaimedCopy {
  private readonly ledger: Ledger;
  private readonly staging: StagingKey;

  constructor(
    private readonly workspace: Workspace,
    { ledger, ledgerId }: WritableLedger,
    private readonly claim: Claim,
  ) {
    this.ledger = ledger;
    this.staging = { owner: `${ledgerId}-${claim.objectId}`, fence: claim.fence };
  }

  async run(signal: AbortSignal): Promise<SealedCopy> {
    const { workspace, ledger, claim } = this;
    const holder = { workspace, ledger, claim, signal, currentObject: () => this.currentObject() };
    if (claim.sealed && (await finishInherited(holder, claim.sealed))) return claim.sealed;

    const { object, lookbacks } = await this.readObject();
    if (claim.lostHolders > 0) await this.discard(object, claim.fence - 1);
    const sealed = await this.stageAndSeal(object, lookbacks, signal);
    await finishOwn(holder, sealed);
    return sealed;
  }

  private currentObject(): Promise<CopyObject | undefined> {
    return this.readObject().then(
      ({ object }) => object,
      (error) => (error instanceof TransientError ? Promise.reject(error) : undefined),
    );
  }

  private async readObject(): Promise<{ object: CopyObject; lookbacks: Lookbacks }> {
    const { config } = this.workspace;
    const pipeline = findPipeline(config, this.claim.pipeline);
    if (!pipeline) throw new Error(`Pipeline "${this.claim.pipeline}" is no longer in the configuration. Put it back.`);
    const row = await readRow(this.ledger, this.claim.objectId);
    return { object: parseObject(row, pipeline), lookbacks: lookbacksFor(config, pipeline, row, this.claim) };
  }

  private stageAndSeal(object: CopyObject, lookbacks: Lookbacks, lost: AbortSignal): Promise<SealedCopy> {
    return withTimeout(object.timeoutSeconds, [lost], async (signal) => {
      try {
        const sealed = await this.stage(object, lookbacks, signal);
        signal.throwIfAborted();
        await seal(this.ledger, this.claim, sealed);
        return sealed;
      } catch (error) {
        // A seal whose reply was lost still stands, and its staging must stay.
        if (!(await isSealed(this.ledger, this.claim))) await this.discard(object, this.claim.fence);
        throw signal.aborted ? signal.reason : error;
      }
    });
  }

  private async stage(object: CopyObject, lookbacks: Lookbacks, signal: AbortSignal): Promise<SealedCopy> {
    const { connections } = this.workspace;
    const { runId, attempt, objectId } = this.claim;
    const progress = await readProgress(this.ledger, objectId);
    const series = seriesKey(object);
    const [earlier] = object.delta ? [] : await listOutputs(this.ledger, objectId, series, 1);
    const request = { object, lookbacks, progress, staging: this.staging, earlier };
    const plan = await retryTransient(
      () => withWatchdog(object.stallSeconds, signal, (signal) => planCopy(connections, request, signal)),
      signal,
    );
    const readAt = new Date().toISOString();
    const { columns, rows, warnings, staged, memory } = await this.stageRows(plan, object.stallSeconds, signal);
    const sink = await connections.sink(plan.sink);
    const prepared = staged ? await retryTransient(() => sink.prepare(plan.output, staged.part), signal) : undefined;
    return {
      runId,
      attempt,
      sink: plan.sink,
      target: targetKey(object),
      series,
      prepared,
      sequence: progress.sequence + (prepared ? 1 : 0),
      readAt,
      rows,
      bytes: staged?.bytes ?? 0,
      window: plan.window && boundsOf(plan.window),
      range: object.delta && { start: object.delta.start, end: plan.move?.to ?? object.delta.start },
      move: plan.move,
      watermark: plan.move?.to ?? plan.knownWatermark,
      schema: { ...plan.schemaKey, columns },
      memory: memory ?? (progress.memory && null),
      warnings,
      timeoutSeconds: object.timeoutSeconds,
    };
  }

  private async stageRows(
    plan: Plan,
    stallSeconds: number,
    outer: AbortSignal,
  ): Promise<StagedCopy & { memory?: Memory }> {
    const {
      workspace: { connections },
      ledger,
      claim,
    } = this;
    const { window, memory } = plan;
    try {
      const { staged, overlap } = await retryTransient(async () => {
        const overlap = window && memory && (await Overlap.load(ledger, claim, window, memory));
        const staged = await withWatchdog(stallSeconds, outer, (signal, moved) =>
          stageCopy(plan, { connections, signal, moved, overlap }),
        );
        return { staged, overlap };
      }, outer);
      return { ...staged, memory: await overlap?.save() };
    } catch (error) {
      if (!(error instanceof SchemaChanged)) throw error;
      await offerSchema(this.ledger, this.claim, { ...plan.schemaKey, columns: error.columns });
      throw new Error(
        `${error.message}. If that is meant, run "tidemark accept-schema --only ${this.claim.objectId}", then retry.`,
      );
    }
  }

  /** Staging left behind costs only space, so a failure here must not hide the copy's own outcome. */
  private async discard({ sink }: CopyObject, fence: number): Promise<void> {
    const { connections } = this.workspace;
    await connections
      .sink(sink)
      .then((sink) => sink.discard({ ...this.staging, fence }))
      .catch(() => {});
  }
}

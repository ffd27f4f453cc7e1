import { findPipeline, findTrigger } from "../config/config";
import { PublicationInDoubt, PublicationRejected, type StagingKey } from "../connectors/sink";
import { type CopyObject, parseObject } from "../control/copy-object";
import { readRow } from "../ledger/control-rows";
import type { Claim } from "../ledger/leases";
import type { Ledger } from "../ledger/ledger";
import { readProgress } from "../ledger/progress";
import { dropSeal, isSealed, record, type SealedCopy, seal } from "../ledger/seals";
import { offerSchema } from "../ledger/source-schemas";
import { retryTransient } from "../model/retry";
import { type Plan, planCopy } from "./plan";
import { publishCopy } from "./publish";
import { SchemaChanged, type StagedCopy, stageCopy } from "./stage";
import { withTimeout } from "./timeout";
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
    const inherited = this.claim.sealed;
    if (inherited && (await this.finishInherited(inherited))) return inherited;

    const object = await this.readObject();
    if (this.claim.lostHolders > 0) await this.discard(object, this.claim.fence - 1);
    const sealed = await this.stageAndSeal(object, signal);
    await this.finish(sealed);
    return sealed;
  }

  private async readObject(): Promise<CopyObject> {
    const pipeline = findPipeline(this.workspace.config, this.claim.pipeline);
    if (!pipeline) throw new Error(`Pipeline "${this.claim.pipeline}" is no longer in the configuration. Put it back.`);
    return parseObject(await readRow(this.ledger, this.claim.objectId), pipeline);
  }

  private stageAndSeal(object: CopyObject, lost: AbortSignal): Promise<SealedCopy> {
    return withTimeout(object.timeoutSeconds, [lost], async (signal) => {
      try {
        const sealed = await this.stage(object, signal);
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

  private async stage(object: CopyObject, signal: AbortSignal): Promise<SealedCopy> {
    const { connections, config } = this.workspace;
    const { runId, attempt, objectId, triggerName, lookbackSeconds } = this.claim;
    const lookback = { ofRun: lookbackSeconds, ofTrigger: findTrigger(config, triggerName)?.lookbackSeconds ?? 0 };
    const progress = await readProgress(this.ledger, objectId);
    const plan = await retryTransient(
      () => planCopy(connections, { object, lookback, progress, staging: this.staging }, signal),
      signal,
    );
    const readAt = new Date().toISOString();
    const { columns, rows, warnings, staged } = await this.stageRows(plan, signal);
    const sink = await connections.sink(plan.sink);
    const prepared = staged ? await retryTransient(() => sink.prepare(plan.output, staged.part), signal) : undefined;
    return {
      runId,
      attempt,
      sink: plan.sink,
      prepared,
      sequence: progress.sequence + (prepared ? 1 : 0),
      readAt,
      rows,
      bytes: staged?.bytes ?? 0,
      window: plan.window && { low: plan.window.low, high: plan.window.high },
      move: plan.move,
      schema: { of: plan.schemaKey, columns },
      warnings,
      timeoutSeconds: object.timeoutSeconds,
    };
  }

  private async stageRows(plan: Plan, signal: AbortSignal): Promise<StagedCopy> {
    try {
      return await retryTransient(() => stageCopy(this.workspace.connections, plan, signal), signal);
    } catch (error) {
      if (!(error instanceof SchemaChanged)) throw error;
      await offerSchema(this.ledger, this.claim, { of: plan.schemaKey, columns: error.columns });
      throw new Error(
        `${error.message}. If that is meant, run "tidemark accept-schema --only ${this.claim.objectId}", then retry.`,
      );
    }
  }

  /** Returns true if that finished this claim's own copy. */
  private async finish(sealed: SealedCopy): Promise<boolean> {
    try {
      await publishCopy(this.workspace.connections, sealed);
    } catch (error) {
      if (error instanceof PublicationRejected) await dropSeal(this.ledger, this.claim);
      if (!(error instanceof PublicationInDoubt)) throw error;
      const remedy = sealed.prepared?.repeatable
        ? "A rerun copies it afresh"
        : "Check whether its rows arrived. To read them again rerun with --force; if they did arrive, first move the watermark past them";
      throw new PublicationInDoubt(
        `${error.message}, so it cannot be told whether this copy was published. ${remedy}.`,
      );
    }
    return record(this.ledger, this.claim, sealed);
  }

  private async finishInherited(sealed: SealedCopy): Promise<boolean> {
    try {
      return await this.finish(sealed);
    } catch (error) {
      if (error instanceof PublicationRejected) return false;
      if (!(error instanceof PublicationInDoubt && (sealed.prepared?.repeatable || this.claim.forced))) throw error;
      await dropSeal(this.ledger, this.claim);
      return false;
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

import { findPipeline } from "../config/config";
import type { StagingKey } from "../connectors/sink";
import { type CopyObject, parseObject } from "../control/copy-object";
import { lookbacksFor } from "../control/lookbacks";
import { readRow } from "../ledger/control-rows";
import { type Claim, recordNothing } from "../ledger/leases";
import type { Ledger } from "../ledger/ledger";
import { isSealed, type SealedCopy, seal } from "../ledger/seals";
import { TransientError } from "../model/errors";
import { finishInherited, finishOwn } from "./finish";
import { type Preparation, prepareCopy } from "./prepare";
import { withTimeout } from "./timeout";
import { findMissingRows } from "./verify/missing-rows";
import type { Workspace, WritableLedger } from "./workspace";

type Row = Pick<Preparation, "object" | "lookbacks">;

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

  async run(signal: AbortSignal): Promise<Pick<SealedCopy, "rows" | "warnings">> {
    const { workspace, ledger, claim } = this;
    const holder = { workspace, ledger, claim, signal, currentObject: () => this.currentObject() };
    if (claim.sealed && (await finishInherited(holder, claim.sealed))) return claim.sealed;

    const row = await this.readObject();
    if (claim.lostHolders > 0) await this.discard(row.object, claim.fence - 1);
    const sealed = await this.stageAndSeal(row, signal);
    await (sealed ? finishOwn(holder, sealed) : recordNothing(ledger, claim));
    return sealed ?? { rows: 0, warnings: [] };
  }

  private currentObject(): Promise<CopyObject | undefined> {
    return this.readObject().then(
      ({ object }) => object,
      (error) => (error instanceof TransientError ? Promise.reject(error) : undefined),
    );
  }

  private async readObject(): Promise<Row> {
    const { config } = this.workspace;
    const pipeline = findPipeline(config, this.claim.pipeline);
    if (!pipeline) throw new Error(`Pipeline "${this.claim.pipeline}" is no longer in the configuration. Put it back.`);
    const row = await readRow(this.ledger, this.claim.objectId);
    return { object: parseObject(row, pipeline), lookbacks: lookbacksFor(config, pipeline, row, this.claim) };
  }

  /** Undefined if a repair finds nothing missing. */
  private stageAndSeal({ object, lookbacks }: Row, lost: AbortSignal): Promise<SealedCopy | undefined> {
    const { workspace, ledger, claim, staging } = this;
    const { objectId, repair } = claim;
    return withTimeout(object.timeoutSeconds, [lost], async (signal) => {
      try {
        // Under the lease, so that no other copy can publish what is found missing.
        const missing = repair && (await findMissingRows({ workspace, objectId, object, from: repair.from, signal }));
        if (repair && !missing) return undefined;
        const sealed = await prepareCopy({ workspace, ledger, claim, staging, object, lookbacks, missing, signal });
        signal.throwIfAborted();
        await seal(ledger, claim, sealed);
        return sealed;
      } catch (error) {
        // A seal whose reply was lost still stands, and its staging must stay.
        if (!(await isSealed(ledger, claim))) await this.discard(object, claim.fence);
        throw signal.aborted ? signal.reason : error;
      }
    });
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

import { PublicationInDoubt, PublicationRejected } from "../connectors/sink";
import { type CopyObject, sourceKey, targetKey } from "../control/copy-object";
import { type Claim, LeaseLost } from "../ledger/leases";
import type { Ledger } from "../ledger/ledger";
import { dropSeal, record, type SealedCopy } from "../ledger/seals";
import { messageOf, TransientError } from "../model/errors";
import { publishCopy } from "./publish";
import type { Workspace } from "./workspace";

export interface Holder {
  workspace: Workspace;
  ledger: Ledger;
  claim: Claim;
  /** The row as it is now. Undefined if it cannot be understood. */
  currentObject(): Promise<CopyObject | undefined>;
}

const REPOINTED = "The row was given another source before this copy was recorded, so its watermark has not moved.";

async function publish({ workspace, ledger, claim }: Holder, sealed: SealedCopy): Promise<void> {
  try {
    await publishCopy(workspace.connections, sealed);
  } catch (error) {
    if (error instanceof PublicationRejected) await dropSeal(ledger, claim);
    if (!(error instanceof PublicationInDoubt)) throw error;
    const remedy = sealed.prepared?.repeatable
      ? "A rerun copies it afresh"
      : "Check whether its rows arrived. To read them again rerun with --force; if they did arrive, first move the watermark past them";
    throw new PublicationInDoubt(`${error.message}, so it cannot be told whether this copy was published. ${remedy}.`);
  }
}

/** One table's watermark must not be given to another, whose lower rows it would hide. */
function unlessRepointed(sealed: SealedCopy, object: CopyObject | undefined): SealedCopy {
  if (!object || sourceKey(object) === sealed.schema.source) return sealed;
  return { ...sealed, move: undefined, warnings: [...sealed.warnings, ...(sealed.move ? [REPOINTED] : [])] };
}

/** Publishes and records the holder's own copy. Returns it as recorded. */
export async function finishOwn(holder: Holder, sealed: SealedCopy): Promise<SealedCopy> {
  await publish(holder, sealed);
  const recorded = sealed.move ? unlessRepointed(sealed, await holder.currentObject()) : sealed;
  await record(holder.ledger, holder.claim, recorded, true);
  return recorded;
}

/** Giving a copy up is safe if repeating it doubles nothing. Otherwise a person must ask for it. */
function mayGiveUp({ claim }: Holder, sealed: SealedCopy, object: CopyObject | undefined, error: unknown): boolean {
  const isRedirected = object !== undefined && targetKey(object) !== sealed.target;
  const isHopeless = error instanceof PublicationInDoubt || (isRedirected && !(error instanceof TransientError));
  return isHopeless && (sealed.prepared?.repeatable || claim.forced);
}

/** Finishes the copy that an earlier holder sealed. Returns true if that is also this holder's own copy. */
export async function finishInherited(holder: Holder, sealed: SealedCopy): Promise<boolean> {
  const { ledger, claim } = holder;
  const object = await holder.currentObject();
  try {
    await publish(holder, sealed);
  } catch (error) {
    if (error instanceof PublicationRejected) return false;
    if (mayGiveUp(holder, sealed, object, error)) return dropSeal(ledger, claim).then(() => false);
    if (error instanceof PublicationInDoubt || error instanceof LeaseLost) throw error;
    throw new Error(
      `The copy read at ${sealed.readAt} still waits to be published to ${sealed.prepared?.output}: ${messageOf(error).replace(/\.$/, "")}. ` +
        "Mend that, or send the row elsewhere and rerun with --force.",
    );
  }
  const recorded = unlessRepointed(sealed, object);
  return record(ledger, claim, recorded, recorded === sealed);
}

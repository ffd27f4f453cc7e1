import { renewAttempt } from "../ledger/attempts";
import { type Lease, LeaseLost, renewLease } from "../ledger/leases";
import type { Ledger } from "../ledger/ledger";
import { beating, leasePulse } from "../model/beating";

/** Also how soon a running copy notices a cancel. */
const LONGEST_BEAT_MS = 5_000;

/** Renews the lease and its attempt while `work` runs. Its signal aborts when either is lost. */
export async function withHeartbeat<T>(
  ledger: Ledger,
  lease: Lease,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const lost = new AbortController();
  // A beat that fails changes nothing: the fence, not the lease, keeps a copy safe.
  async function renew(): Promise<void> {
    const held = await Promise.all([renewLease(ledger, lease), renewAttempt(ledger, lease)]);
    if (held.includes(false)) lost.abort(new LeaseLost());
  }
  return beating(leasePulse(ledger.settings.lease, LONGEST_BEAT_MS), renew, () => work(lost.signal));
}

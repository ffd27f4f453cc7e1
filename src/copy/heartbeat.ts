import { setTimeout } from "node:timers/promises";
import { renewAttempt } from "../ledger/attempts";
import { type Lease, LeaseLost, renewLease } from "../ledger/leases";
import type { Ledger } from "../ledger/ledger";

/** Also how soon a running copy notices a cancel. */
const LONGEST_BEAT_MS = 5_000;

/** Renews the lease and its attempt while `work` runs. Its signal aborts when either is lost. */
export async function withHeartbeat<T>(
  ledger: Ledger,
  lease: Lease,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const lost = new AbortController();
  const finished = new AbortController();
  const quarterLease = (ledger.settings.lease * 1_000) / 4;
  const interval = Math.min(quarterLease, LONGEST_BEAT_MS);

  async function renew(): Promise<void> {
    // A beat that fails changes nothing: the fence, not the lease, keeps a copy safe.
    const held = await Promise.all([renewLease(ledger, lease), renewAttempt(ledger, lease)]).catch(() => [true]);
    if (held.includes(false)) lost.abort(new LeaseLost());
  }

  async function beat(): Promise<void> {
    while (await setTimeout(interval, true, { signal: finished.signal }).catch(() => false)) {
      // A beat on a silent connection must not keep the next one from renewing the lease in time.
      await Promise.race([renew(), setTimeout(quarterLease, undefined, { ref: false })]);
    }
  }

  void beat();
  try {
    return await work(lost.signal);
  } finally {
    finished.abort();
  }
}

import { setTimeout } from "node:timers/promises";

export interface Pulse {
  intervalMs: number;
  /** How long a beat that hangs, as on a silent connection, may hold up the next. */
  patienceMs?: number;
}

/** Calls `beat` at intervals while `work` runs. A beat that fails is tried again at the next. */
export async function beating<T>(
  { intervalMs, patienceMs = intervalMs }: Pulse,
  beat: () => Promise<void>,
  work: () => Promise<T>,
): Promise<T> {
  const finished = new AbortController();
  async function keepBeating(): Promise<void> {
    while (await setTimeout(intervalMs, true, { signal: finished.signal }).catch(() => false)) {
      await Promise.race([beat().catch(() => {}), setTimeout(patienceMs, undefined, { ref: false })]);
    }
  }
  void keepBeating();
  try {
    return await work();
  } finally {
    finished.abort();
  }
}

/** Four beats to a lease, and at least one in `longestMs`. */
export function leasePulse(leaseSeconds: number, longestMs: number): Pulse {
  const patienceMs = (leaseSeconds * 1_000) / 4;
  return { intervalMs: Math.min(patienceMs, longestMs), patienceMs };
}

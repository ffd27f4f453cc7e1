import { setTimeout } from "node:timers/promises";

/** Calls `beat` at intervals while `work` runs. A beat that fails is tried again at the next. */
export async function beating<T>(intervalMs: number, beat: () => Promise<void>, work: () => Promise<T>): Promise<T> {
  const finished = new AbortController();
  const beats = (async () => {
    while (await setTimeout(intervalMs, true, { signal: finished.signal }).catch(() => false))
      await beat().catch(() => {});
  })();
  try {
    return await work();
  } finally {
    finished.abort();
    await beats;
  }
}

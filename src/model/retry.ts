import { setTimeout } from "node:timers/promises";
import { TransientError } from "./errors";

const DELAYS_MS = [50, 200, 1_000, 3_000];

/** Repeats `work` after a transient fault. The jitter keeps the victims of one deadlock from meeting again. */
export async function retryTransient<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (const delay of DELAYS_MS) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof TransientError)) throw error;
    }
    await setTimeout(delay * (0.5 + Math.random()), undefined, { signal });
  }
  return work();
}

/** Stops waiting for work that cannot itself be aborted. */
export async function unlessAborted<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
  signal.throwIfAborted();
  let onAbort = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    onAbort = () => reject(signal.reason);
  });
  signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work(), aborted]);
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}

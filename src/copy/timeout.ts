import { formatDuration } from "../model/durations";

/** Runs `work` with a signal that aborts at the timeout, or with `outer`. */
export async function withTimeout<T>(
  seconds: number,
  outer: AbortSignal[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const timeout = new AbortController();
  const overdue = `The copy took longer than its timeout of ${formatDuration(seconds)}. Raise timeout for the pipeline or the row.`;
  const timer = setTimeout(() => timeout.abort(new Error(overdue)), seconds * 1_000);
  try {
    return await work(AbortSignal.any([...outer, timeout.signal]));
  } finally {
    clearTimeout(timer);
  }
}

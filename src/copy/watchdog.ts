import { formatDuration } from "../model/durations";
import { TransientError } from "../model/errors";

/** Runs `work` with a signal that aborts with `outer`, or when `moved` has not been called for so long. */
export async function withWatchdog<T>(
  seconds: number,
  outer: AbortSignal,
  work: (signal: AbortSignal, moved: () => void) => Promise<T>,
): Promise<T> {
  const stalled = new AbortController();
  const silence = `The work stalled: no rows moved for ${formatDuration(seconds)}. If the source or the sink is just that slow, raise stallTimeout for the pipeline or the row.`;
  const timer = setTimeout(() => stalled.abort(new TransientError(silence, "stall")), seconds * 1_000);
  try {
    return await work(AbortSignal.any([outer, stalled.signal]), () => timer.refresh());
  } catch (error) {
    throw stalled.signal.aborted ? stalled.signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}

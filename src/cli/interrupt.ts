import { progress } from "./outcome";

const STOP_SIGNALS = ["SIGINT", "SIGTERM"];
/** Under npm and npx one Ctrl-C arrives twice: from the terminal, and passed on. */
const ECHO_MS = 1_000;

/** Runs `work` with a signal that Ctrl-C aborts. A second Ctrl-C ends the process. */
export async function untilInterrupted<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const interrupted = new AbortController();
  const stopListening = (): void => {
    for (const name of STOP_SIGNALS) process.off(name, onSignal);
  };
  const onSignal = (): void => {
    if (interrupted.signal.aborted) return;
    progress("Cancelling. Press Ctrl-C again to quit at once.");
    interrupted.abort();
    setTimeout(stopListening, ECHO_MS).unref();
  };
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  try {
    return await work(interrupted.signal);
  } finally {
    if (!interrupted.signal.aborted) stopListening();
  }
}

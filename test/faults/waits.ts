import timers from "node:timers/promises";
import { afterTest } from "../support/cleanup";

function spyForTest(target, method) {
  const original = target[method];
  const spy = jest.spyOn(target, method);
  afterTest(() => spy.mockRestore());
  return [spy, original];
}

/** Notes each long backoff, in seconds, and skips it. With `hold`, it lasts until something ends it. */
export function longWaits({ hold = false } = {}) {
  const seconds = [];
  const [spy, wait] = spyForTest(timers, "setTimeout");
  spy.mockImplementation((milliseconds, value, options) => {
    // Only a backoff has both a signal and jitter.
    if (!options?.signal || Number.isInteger(milliseconds)) return wait(milliseconds, value, options);
    if (milliseconds < 5_000) return wait(milliseconds / 20, value, options);
    seconds.push(milliseconds / 1_000);
    return wait(hold ? 3_600_000 : 0, value, options);
  });
  return seconds;
}

/** Makes the timeouts for which `picks` holds fire after `milliseconds`. */
export function shorten(picks, milliseconds, target = globalThis) {
  const [spy, set] = spyForTest(target, "setTimeout");
  spy.mockImplementation(function (...args) {
    return set.apply(
      this,
      args.map((arg) => (typeof arg === "number" && picks(arg) ? milliseconds : arg)),
    );
  });
}

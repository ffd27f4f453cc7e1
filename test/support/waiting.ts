import { setTimeout } from "node:timers/promises";

/** Polls until `check` gives something truthy, and returns that. */
export async function until(check, timeoutMs = 30_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await setTimeout(50)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Still not true after ${timeoutMs} ms: ${check}`);
}

function signal() {
  const settle = [];
  return [new Promise((resolve) => settle.push(resolve)), ...settle];
}

/**
 * Holds the calls of `target[method]` that `when` picks, until `open` is called. `reached` settles at the first.
 * With `after`, the call takes effect and only its reply is held.
 */
export function gate(target, method, { when = () => true, after = false } = {}) {
  const original = target[method].bind(target);
  const [opened, open] = signal();
  const [reached, reach] = signal();
  target[method] = async (...args) => {
    if (!when(...args)) return original(...args);
    const result = after ? await original(...args) : undefined;
    reach();
    await opened;
    return after ? result : original(...args);
  };
  return { reached, open };
}

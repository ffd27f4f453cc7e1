const pending = [];

/** Runs `action` when the current test ends, in reverse order of registration. */
export function afterTest(action) {
  pending.push(action);
}

export async function cleanUp() {
  while (pending.length > 0) await pending.pop()();
}

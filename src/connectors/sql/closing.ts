const GRACE_MS = 5_000;

/** A pool's end waits for its borrowed connections. Those that have not come back soon are cut. */
export async function closeOrCut(closing: Promise<unknown>, cut: () => void): Promise<void> {
  const timer = setTimeout(cut, GRACE_MS);
  await closing.finally(() => clearTimeout(timer));
}

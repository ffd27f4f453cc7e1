/** Maps the items, `most` of them at a time. After a failure it starts no more, and throws once the rest have ended. */
export async function fewAtATime<Item, Result>(
  items: Item[],
  most: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const failures: unknown[] = [];
  const waiting = items.entries();
  async function lane(): Promise<void> {
    for (const [index, item] of waiting) {
      if (failures.length === 0) results[index] = await work(item);
    }
  }
  await Promise.all(Array.from({ length: most }, () => lane().catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
  return results;
}

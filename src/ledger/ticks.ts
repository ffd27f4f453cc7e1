import type { Ledger } from "./ledger";

/** The first minute that no `serve` has dealt with. Undefined if none has run. Azure's timer keeps its own. */
export async function readNextTick(ledger: Ledger): Promise<Date | undefined> {
  const row = await ledger.query((db) => db.selectFrom("ledger").select("next_tick").executeTakeFirst());
  return row?.next_tick ? new Date(row.next_tick) : undefined;
}

export async function writeNextTick(ledger: Ledger, tick: Date): Promise<void> {
  await ledger.query((db) => db.updateTable("ledger").set({ next_tick: tick.toISOString() }).execute());
}

import type { Connections } from "../connectors/connections";
import type { SealedCopy } from "../ledger/seals";
import { retryTransient } from "../model/retry";

/** Takes no signal: once sealed, a copy is past cancelling. */
export async function publishCopy(connections: Connections, { sink, prepared }: SealedCopy): Promise<void> {
  if (prepared) await retryTransient(async () => (await connections.sink(sink)).publish(prepared.publication));
}

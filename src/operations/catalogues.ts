import { Catalogue } from "../connectors/discovery/catalogue";
import type { Workspace } from "../copy/workspace";
import { retryTransient } from "../model/retry";

/** Lends the catalogue of a database, on a connection of its own. */
export async function withCatalogue<T>(
  { connections }: Workspace,
  connection: string,
  work: (catalogue: Catalogue) => Promise<T>,
): Promise<T> {
  const catalogue = await retryTransient(async () => Catalogue.open(await connections.control(connection)));
  return work(catalogue).finally(() => catalogue.close());
}

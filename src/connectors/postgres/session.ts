import type pg from "pg";
import type { Session } from "../tables/writer";
import { rethrow } from "./errors";
import { load } from "./load";
import { abandon } from "./pool";

export function runOn(client: pg.PoolClient): Session["run"] {
  return async (sql, parameters) => {
    const { rows, rowCount } = await client.query(sql, parameters).catch(rethrow);
    return { rows, changed: rowCount ?? 0 };
  };
}

function sessionOn(client: pg.PoolClient, spoil: () => void): Session {
  const transactionId = async (): Promise<string> =>
    (await client.query("select txid_current() as id").catch(rethrow)).rows[0].id;
  return {
    run: runOn(client),
    async runScript(sql) {
      // A SET in the script would stay on the connection.
      spoil();
      const before = await transactionId();
      await client.query(sql).catch(rethrow);
      return (await transactionId()) === before;
    },
    load: (table, columns, batches) => load(client, table, columns, batches),
  };
}

export function withSession<T>(pool: pg.Pool, signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
  return withClient(pool, signal, (client, spoil) => work(sessionOn(client, spoil)));
}

/** A connection whose work fails or calls `spoil` is closed, which also rolls its transaction back. */
export async function withClient<T>(
  pool: pg.Pool,
  signal: AbortSignal,
  work: (client: pg.PoolClient, spoil: () => void) => Promise<T>,
): Promise<T> {
  const client = await pool.connect().catch(rethrow);
  let spoilt = false;
  const spoil = (): void => {
    spoilt = true;
  };
  const onAbort = (): void => abandon(client);
  if (signal.aborted) client.release();
  signal.throwIfAborted();
  signal.addEventListener("abort", onAbort);
  try {
    return await work(client, spoil);
  } catch (error) {
    spoil();
    throw signal.aborted ? signal.reason : error;
  } finally {
    signal.removeEventListener("abort", onAbort);
    if (!signal.aborted) client.release(spoilt);
  }
}

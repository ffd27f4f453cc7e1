import { pipeline } from "node:stream/promises";
import type pg from "pg";
import { from as copyFrom } from "pg-copy-streams";
import { codeOf } from "../../model/errors";
import type { Session, StagedColumn } from "../tables/writer";
import { rethrow, translate } from "./errors";
import { tableReference } from "./names";
import { abandon } from "./pool";

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function copyField(value: unknown): string {
  return value === null ? "\\N" : (value as string).replace(/[\\\n\r\t]/g, (character) => ESCAPES[character] as string);
}

function copyText(columns: unknown[][]): string {
  return (columns[0] ?? []).map((_, row) => `${columns.map((values) => copyField(values[row])).join("\t")}\n`).join("");
}

/** The server names the staging column in an error's context, in the server's own language. */
function loadError(error: unknown, columns: StagedColumn[]): Error {
  const [, name] = /^COPY \w+, [^,]+, \S+ (c\d+):/m.exec((error as pg.DatabaseError).where ?? "") ?? [];
  const column = columns.find((column) => column.name === name);
  // The server's own text quotes the value.
  const refusal = `Column "${column?.target}" holds a value that the sink refuses as ${column?.stagedAs} (SQLSTATE ${codeOf(error)}).`;
  return column ? new Error(refusal) : translate(error);
}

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
    async load(table, columns, batches) {
      let ofSource: unknown;
      async function* text(): AsyncIterable<string> {
        try {
          for await (const batch of batches) yield copyText(batch);
        } catch (error) {
          ofSource = error;
          throw error;
        }
      }
      await pipeline(text, client.query(copyFrom(`copy ${tableReference(table)} from stdin`))).catch((error) => {
        throw ofSource ?? loadError(error, columns);
      });
    },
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

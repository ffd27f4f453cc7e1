import type { EventEmitter } from "node:events";
import type { Socket } from "node:net";
import pg from "pg";
import { rethrow } from "./errors";
import type { PostgresSettings } from "./index";

/** Copies in progress bound the connections in use; the pool's default of 10 would make them wait. */
const MOST_CONNECTIONS = 500;
const CONNECT_TIMEOUT_MS = 30_000;

export async function openPool({ connectionString }: PostgresSettings, overrides?: pg.PoolConfig): Promise<pg.Pool> {
  const pool = new pg.Pool({
    connectionString,
    application_name: "Tidemark",
    keepAlive: true,
    max: MOST_CONNECTIONS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    ...overrides,
  });
  // A broken connection also fails the query that uses it; unheard, these events would end the process.
  pool.on("error", () => {});
  pool.on("connect", (client) => client.on("error", () => {}));
  (await pool.connect().catch(rethrow)).release();
  return pool;
}

interface Backend {
  host: string;
  port: number;
  processID: number;
  secretKey: number;
}

interface CancelLine extends EventEmitter {
  stream: Socket;
  connect(portOrPath: number | string, host?: string): void;
  cancel(processID: number, secretKey: number): void;
}

/** Closes the connection, and stops its query: a server that is computing or waiting would not notice otherwise. */
export function abandon(client: pg.PoolClient): void {
  // The driver has no public way to send a cancel request.
  const { host, port, processID, secretKey } = client as unknown as Backend;
  const line = new pg.Connection() as unknown as CancelLine;
  line.on("error", () => {});
  line.on("connect", () => line.cancel(processID, secretKey));
  if (host.startsWith("/")) line.connect(`${host}/.s.PGSQL.${port}`);
  else line.connect(port, host);
  line.stream.unref();
  client.release(true);
}

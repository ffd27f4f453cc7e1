import { CompiledQuery, type DatabaseConnection, type Driver, type QueryResult } from "kysely";
import pg from "pg";
import { codeOf, TransientError } from "../../model/errors";
import type { NamedQuery } from "../database";
import { rethrow, translate } from "./errors";

/** A prepared statement is missing, there already, or outdated: as behind a pooler that shares sessions out. */
const NOT_AS_PREPARED = new Set(["26000", "42P05", "0A000"]);
const CHANGES_ROWS = new Set(["INSERT", "UPDATE", "DELETE"]);
const COMMIT = CompiledQuery.raw("commit");
const ROLLBACK = CompiledQuery.raw("rollback");

/** The names that each connection has prepared. One that has had an error is never used again. */
const preparedOn = new WeakMap<pg.PoolClient, Set<string>>();

/** How the driver spells a parameter. Its typings leave this out. */
const { prepareValue } = (pg as unknown as { utils: { prepareValue(value: unknown): string | Buffer | null } }).utils;

/** Sends statements in one round trip, and gives the last one's result. After one that fails, the server runs no more. */
function send(client: pg.PoolClient, queries: NamedQuery[], mayPrepare: boolean): Promise<pg.QueryResult> {
  const prepared = preparedOn.get(client) ?? new Set();
  preparedOn.set(client, prepared);
  const bound = queries.map(({ name = "", sql, parameters }) => ({
    name: mayPrepare ? name : "",
    text: sql,
    values: parameters.map((value) => prepareValue(value)),
  }));
  return new Promise((resolve, reject) => {
    // The driver's own query would send one statement. This one is kept only to read the replies.
    const exchange = new pg.Query("", (error, results) =>
      error ? reject(error) : resolve([results].flat().at(-1) as pg.QueryResult),
    );
    exchange.submit = (connection) => {
      connection.stream.cork();
      for (const [index, { name, text, values }] of bound.entries()) {
        if (!prepared.has(name)) connection.parse({ name, text, types: [] }, true);
        if (name) prepared.add(name);
        connection.bind({ statement: name, values }, true);
        if (index === bound.length - 1) connection.describe({ type: "P" }, true);
        connection.execute({}, true);
      }
      connection.sync();
      connection.stream.uncork();
    };
    client.query(exchange);
  });
}

class PooledConnection implements DatabaseConnection {
  /** After an error the state of the connection, and of its transaction, is not known. */
  failed = false;
  /** In a transaction, the statements that will go along with the next one whose result is needed. */
  waiting?: NamedQuery[];

  constructor(
    readonly client: pg.PoolClient,
    private readonly server: { mayPrepare: boolean },
  ) {}

  async executeQuery<Row>(query: NamedQuery): Promise<QueryResult<Row>> {
    // A statement sent now could land outside its transaction.
    if (this.failed) throw new Error("A statement of this transaction has failed.");
    if (query.mayWait && this.waiting?.push(query)) return { rows: [] };
    const queries = [...(this.waiting?.splice(0) ?? []), query];
    const mayPrepare = this.server.mayPrepare && queries.some(({ name }) => name);
    try {
      const { command, rowCount, rows } = await send(this.client, queries, mayPrepare);
      return { rows, numAffectedRows: CHANGES_ROWS.has(command) ? BigInt(rowCount ?? 0) : undefined };
    } catch (error) {
      this.failed = true;
      if (!mayPrepare || !NOT_AS_PREPARED.has(codeOf(error) ?? "")) rethrow(error);
      this.server.mayPrepare = false;
      throw new TransientError(translate(error).message);
    }
  }

  streamQuery(): never {
    throw new Error("The ledger streams no query.");
  }
}

/** Kysely over a `pg` pool, in few round trips, and with errors that say whether they are transient. */
export function pooledDriver(pool: pg.Pool, leaseSeconds: number): Driver {
  const opening = [
    CompiledQuery.raw("begin isolation level read committed"),
    // A process that freezes inside a transaction would otherwise hold its locks until its connection ends.
    CompiledQuery.raw(`set local idle_in_transaction_session_timeout = ${leaseSeconds * 1_000}`),
  ];
  const server = { mayPrepare: true };
  return {
    init: async () => {},
    acquireConnection: async () => new PooledConnection(await pool.connect().catch(rethrow), server),
    async beginTransaction(connection: PooledConnection) {
      connection.waiting = [...opening];
    },
    async commitTransaction(connection: PooledConnection) {
      await connection.executeQuery(COMMIT);
    },
    // Closing a failed connection rolls back too, and neither waits for a silent server nor hides the first error.
    async rollbackTransaction(connection: PooledConnection) {
      connection.waiting = undefined;
      if (!connection.failed) await connection.executeQuery(ROLLBACK);
    },
    releaseConnection: async ({ client, failed }: PooledConnection) => client.release(failed),
    destroy: async () => {},
  };
}

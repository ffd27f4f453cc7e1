import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from "kysely";
import type mssql from "mssql";
import { translate } from "./errors";
import { withParameters } from "./pool";

const CHANGES_ROWS = new Set(["InsertQueryNode", "UpdateQueryNode", "DeleteQueryNode"]);

function rethrow(error: unknown): never {
  throw translate(error);
}

class PooledConnection implements DatabaseConnection {
  transaction?: mssql.Transaction;

  constructor(private readonly pool: mssql.ConnectionPool) {}

  async executeQuery<Row>({ sql, parameters, query }: CompiledQuery): Promise<QueryResult<Row>> {
    const request = withParameters((this.transaction ?? this.pool).request(), parameters);
    if (!CHANGES_ROWS.has(query.kind)) return { rows: (await request.query(sql).catch(rethrow)).recordset ?? [] };
    // The driver's own count takes in the work of triggers, and is missing under NOCOUNT.
    const { recordsets } = await request.query(`${sql}; select @@rowcount as changed`).catch(rethrow);
    return {
      rows: [],
      numAffectedRows: BigInt((recordsets as mssql.IRecordSet<{ changed: number }>[]).at(-1)?.[0]?.changed ?? 0),
    };
  }

  streamQuery(): never {
    throw new Error("The ledger streams no query.");
  }
}

/** Kysely over an `mssql` pool, so that the ledger signs in exactly as sources do. */
export function pooledDriver(pool: mssql.ConnectionPool): Driver {
  return {
    init: async () => {},
    acquireConnection: async () => new PooledConnection(pool),
    async beginTransaction(connection: PooledConnection) {
      connection.transaction = await pool.transaction().begin().catch(rethrow);
    },
    async commitTransaction({ transaction }: PooledConnection) {
      await transaction?.commit().catch(rethrow);
    },
    // After a deadlock the server has rolled back already, and an error here would hide that cause.
    async rollbackTransaction({ transaction }: PooledConnection) {
      await transaction?.rollback().catch(() => {});
    },
    releaseConnection: async () => {},
    destroy: async () => {},
  };
}

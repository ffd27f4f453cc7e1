import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from "kysely";
import type mssql from "mssql";
import { rethrow } from "./errors";
import { countChanged, withParameters } from "./pool";

const CHANGES_ROWS = new Set(["InsertQueryNode", "UpdateQueryNode", "DeleteQueryNode"]);

class PooledConnection implements DatabaseConnection {
  transaction?: mssql.Transaction;

  constructor(private readonly pool: mssql.ConnectionPool) {}

  async executeQuery<Row>({ sql, parameters, query }: CompiledQuery): Promise<QueryResult<Row>> {
    const request = withParameters((this.transaction ?? this.pool).request(), parameters);
    if (!CHANGES_ROWS.has(query.kind)) return { rows: (await request.query(sql).catch(rethrow)).recordset ?? [] };
    return { rows: [], numAffectedRows: BigInt(await countChanged(request, sql)) };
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

import type mssql from "mssql";
import { type Result, type Session, stagingDefinitions } from "../tables/writer";
import { bulkLoad } from "./bulk-load";
import { rethrow } from "./errors";
import { tableReference } from "./names";
import { countChanged, withParameters } from "./pool";

export function sessionOn(pool: mssql.ConnectionPool, signal: AbortSignal, transaction?: mssql.Transaction): Session {
  async function send<T>(work: (request: mssql.Request) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const request = (transaction ?? pool).request();
    const cancel = (): void => request.cancel();
    signal.addEventListener("abort", cancel);
    return work(request).finally(() => signal.removeEventListener("abort", cancel));
  }

  const run: Session["run"] = (sql, parameters = []) =>
    send(async (request): Promise<Result> => {
      withParameters(request, parameters);
      if (sql.startsWith("update")) return { rows: [], changed: await countChanged(request, sql) };
      return { rows: (await request.query(sql).catch(rethrow)).recordset ?? [], changed: 0 };
    });

  return {
    run,
    async runScript(sql) {
      await send((request) => request.query(sql).catch(rethrow));
      return (await run("select @@trancount as depth")).rows[0]?.depth === 1;
    },
    async load(table, columns, batches) {
      const reference = tableReference(table);
      await run(`drop table if exists ${reference}; create table ${reference} (${stagingDefinitions(columns)})`);
      await bulkLoad(pool, table, columns, batches, signal);
    },
  };
}

export async function inTransaction<T>(
  pool: mssql.ConnectionPool,
  signal: AbortSignal,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const transaction = await pool.transaction().begin().catch(rethrow);
  try {
    const result = await work(sessionOn(pool, signal, transaction));
    await transaction.commit().catch(rethrow);
    return result;
  } catch (error) {
    // The server may have rolled back already, and an error here would hide the cause.
    await transaction.rollback().catch(() => {});
    throw error;
  }
}

import mssql from "mssql";
import type { TableName } from "../../model/names";
import type { Result, Session, StagedColumn } from "../tables/writer";
import { rethrow } from "./errors";
import { tableReference } from "./names";
import { countChanged, withParameters } from "./pool";

type Parent = mssql.ConnectionPool | mssql.Transaction;

/** The typings say `tableLock`, but the driver reads `lockTable`. */
const BULK_OPTIONS = { lockTable: true, keepNulls: true };

function bulkType(stagedAs: string): mssql.ISqlType | (() => mssql.ISqlType) {
  const [name, size] = stagedAs.split(/[()]/);
  const length = size === "max" ? mssql.MAX : Number(size);
  if (name === "nvarchar") return mssql.NVarChar(length);
  if (name === "varbinary") return mssql.VarBinary(length);
  return name === "float" ? mssql.Float : mssql.BigInt;
}

function bulkTable(name: TableName, columns: StagedColumn[], batch: unknown[][]): mssql.Table {
  const table = new mssql.Table(tableReference(name));
  for (const column of columns) table.columns.add(column.name, bulkType(column.stagedAs), { nullable: true });
  for (const row of batch[0]?.keys() ?? []) table.rows.push(batch.map((values) => values[row]) as never);
  return table;
}

export function sessionOn(parent: Parent, signal: AbortSignal): Session {
  async function send<T>(work: (request: mssql.Request) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const request = parent.request();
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
      for await (const batch of batches) {
        await send((request) => request.bulk(bulkTable(table, columns, batch), BULK_OPTIONS).catch(rethrow));
      }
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
    const result = await work(sessionOn(transaction, signal));
    await transaction.commit().catch(rethrow);
    return result;
  } catch (error) {
    // The server may have rolled back already, and an error here would hide the cause.
    await transaction.rollback().catch(() => {});
    throw error;
  }
}

import type mssql from "mssql";
import { type BulkLoad, type Connection, TYPES } from "tedious";
import type { TableName } from "../../model/names";
import { WireRows } from "../tables/wire-rows";
import type { StagedColumn } from "../tables/writer";
import { rethrow, type ServerError, translate } from "./errors";
import { tableReference } from "./names";
import { cut } from "./supervise";

const ROW_TOKEN = Uint8Array.of(0xd1);

/** The typings leave these out. */
interface Lender {
  acquire(requester: object): Promise<Connection>;
  release(connection: Connection): void;
}

function addColumn(bulk: BulkLoad, { name, stagedAs }: StagedColumn): void {
  const [typeName, first, second] = stagedAs.split(/[(,)]/);
  const type = Object.values(TYPES).find((type) => type.name.toLowerCase() === typeName);
  if (!type) throw new Error(`The SQL Server driver has no type ${stagedAs}. Install the version that Tidemark pins.`);
  const size = first === "max" ? Infinity : Number(first);
  const sizes = typeName?.includes("var")
    ? { length: size }
    : second
      ? { precision: size, scale: Number(second) }
      : { scale: size };
  bulk.addColumn(name, type, { nullable: true, ...(first && sizes) });
}

/** The driver describes the columns and frames the packets. The rows bypass it, since it rounds decimals and times. */
function send(
  connection: Connection,
  table: TableName,
  columns: StagedColumn[],
  rows: WireRows,
): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    const bulk = connection.newBulkLoad(tableReference(table), { lockTable: true, keepNulls: true }, (error, stored) =>
      error ? reject(error) : resolve(stored),
    );
    for (const column of columns) addColumn(bulk, column);
    const chunks = rows.chunks({ head: bulk.getColMetaData(), rowMark: ROW_TOKEN, tail: bulk.createDoneToken() });
    Object.assign(bulk, { streamingMode: true, rowToPacketTransform: chunks });
    connection.execBulkLoad(bulk, undefined as never);
  });
}

/** Streams all the batches in one request. */
export async function bulkLoad(
  pool: mssql.ConnectionPool,
  table: TableName,
  columns: StagedColumn[],
  batches: AsyncIterable<unknown[]>,
  signal: AbortSignal,
): Promise<void> {
  const lender = pool as unknown as Lender;
  const connection = await lender.acquire(pool).catch(rethrow);
  const rows = new WireRows(batches);
  const serverErrors: ServerError[] = [];
  const keep = (error: ServerError): void => void serverErrors.push(error);
  // A cancel would queue behind the rows that the server has not taken yet.
  const stop = (): void => cut(connection);
  connection.on("errorMessage", keep);
  signal.addEventListener("abort", stop);
  let stored: number | undefined;
  try {
    signal.throwIfAborted();
    stored = await send(connection, table, columns, rows);
  } catch (error) {
    // Some of the request may be unsent.
    connection.close();
    signal.throwIfAborted();
    throw translate(serverErrors.length > 0 ? { originalError: { serverErrors } } : error);
  } finally {
    signal.removeEventListener("abort", stop);
    connection.off("errorMessage", keep);
    lender.release(connection);
  }
  rows.confirm(stored);
}

import type mssql from "mssql";
import type { Cursor, Statement } from "../sql/reader";
import { RowStream } from "../sql/row-stream";
import { translate } from "./errors";
import { withParameters } from "./pool";
import { type ResultColumn, toField } from "./types";

export function openCursor(pool: mssql.ConnectionPool, statement: Statement, signal: AbortSignal): Promise<Cursor> {
  const request = withParameters(pool.request(), statement.parameters);
  request.stream = true;
  request.arrayRowMode = true;
  const flow = {
    pause: () => request.pause(),
    resume: () => request.resume(),
    cancel() {
      request.cancel();
      // The server's acknowledgement must be read before the connection is free again.
      request.resume();
    },
  };
  const stream = new RowStream(flow, signal);
  request.on("recordset", (columns: ResultColumn[]) => stream.describe(columns.map(toField)));
  request.on("row", (row: unknown[]) => stream.add(row));
  request.on("error", (error) => stream.fail(translate(error)));
  request.on("done", () => stream.end());
  request.query(statement.sql).catch((error) => stream.fail(translate(error)));
  return stream.cursor;
}

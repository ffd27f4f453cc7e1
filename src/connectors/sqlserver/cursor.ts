import { addAbortSignal, Readable } from "node:stream";
import type mssql from "mssql";
import { type Cursor, RowChunker, type Statement } from "../sql/reader";
import { translate } from "./errors";
import { withParameters } from "./pool";
import { type ResultColumn, toField } from "./types";

/** Streams one result, pausing the server while the sink is behind. */
export function openCursor(pool: mssql.ConnectionPool, statement: Statement, signal: AbortSignal): Promise<Cursor> {
  const request = withParameters(pool.request(), statement.parameters);
  request.stream = true;
  request.arrayRowMode = true;
  const chunker = new RowChunker();
  const chunks = addAbortSignal(
    signal,
    new Readable({ objectMode: true, highWaterMark: 1, read: () => request.resume() }),
  );
  let described = false;
  let done = false;

  request.on("row", (row: unknown[]) => {
    if (!chunks.destroyed && chunker.add(row) && !chunks.push(chunker.take())) request.pause();
  });
  // The driver says "done" after an error too. By then the stream is destroyed, so it cannot end as a success.
  request.on("error", (error) => chunks.destroy(translate(error)));
  request.on("done", () => {
    done = true;
    if (!described) chunks.destroy(new Error("The query returns no rows. Make it a SELECT."));
    chunks.push(chunker.take());
    chunks.push(null);
  });
  chunks.on("close", () => {
    if (done) return;
    request.cancel();
    request.resume();
  });

  return new Promise((resolve, reject) => {
    chunks.on("error", reject);
    request.on("recordset", (columns: ResultColumn[]) => {
      if (described) chunks.destroy(new Error("The query returns more than one result. Keep one SELECT."));
      described = true;
      resolve({ fields: columns.map(toField), chunks, close: async () => void chunks.destroy() });
    });
    request.query(statement.sql).catch((error) => chunks.destroy(translate(error)));
  });
}

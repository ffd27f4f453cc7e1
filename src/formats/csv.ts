import { cellsOf, type Rows } from "../model/batches";
import { formatCell } from "../model/cell-text";

const LINE_END = "\r\n";

/** The empty string is quoted, which tells it from NULL. So is text with a space at an end, which readers may trim. */
function field(text: string): string {
  return /^$|^\s|\s$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** RFC 4180 in UTF-8, with a header row. */
export async function* encodeCsv({ columns, batches }: Rows): AsyncIterable<Uint8Array> {
  yield Buffer.from(columns.map((column) => field(column.name)).join(",") + LINE_END);
  for await (const batch of batches) {
    const fields = columns.map(({ type }, index) =>
      cellsOf(batch, index).map((cell) => (cell === null ? "" : field(formatCell(type, cell)))),
    );
    let lines = "";
    for (let row = 0; row < batch.numRows; row++) lines += fields.map((column) => column[row]).join(",") + LINE_END;
    yield Buffer.from(lines);
  }
}

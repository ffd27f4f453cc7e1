import { assembleBatch, type Batch, cellsOf, type Rows, toBatch } from "../model/batches";
import { formatCell } from "../model/cell-text";
import type { Column } from "../model/columns";
import { TICK_DIGITS } from "../model/moments";

const LONGEST_TIME_TEXT = "2024-06-01 00:00:00.0000000+00:00".length;

function exceedsMicroseconds({ type }: Column): boolean {
  return type.kind === "instant" || ("digits" in type && type.digits === TICK_DIGITS);
}

/** Turns into text the columns that a timestamp in microseconds cannot hold: a seventh digit, or an offset. */
export function withTimesAsText({ columns, batches }: Rows): Rows {
  const asText = columns.map((column): Column => {
    const { name, declared } = column;
    return exceedsMicroseconds(column) ? { name, declared, type: { kind: "text", length: LONGEST_TIME_TEXT } } : column;
  });
  async function* converted(): AsyncIterable<Batch> {
    for await (const batch of batches) {
      const children = columns.flatMap((column, index) => {
        if (!exceedsMicroseconds(column)) return batch.data.children.slice(index, index + 1);
        const texts = cellsOf(batch, index).map((cell) => (cell === null ? null : formatCell(column.type, cell)));
        return toBatch(asText.slice(index, index + 1), [texts]).data.children;
      });
      yield assembleBatch(
        columns.map(({ name }) => name),
        children,
      );
    }
  }
  return { columns: asText, batches: converted() };
}

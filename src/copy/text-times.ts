import * as arrow from "apache-arrow";
import { assembleBatch, type Batch, type Rows } from "../model/batches";
import { isNull, validityOf } from "../model/buffers";
import { type SpeltType, textWriter } from "../model/column-text";
import type { Column } from "../model/columns";
import { TICK_DIGITS } from "../model/moments";

const LONGEST_TIME_TEXT = "2024-06-01 00:00:00.0000000+00:00".length;

function exceedsMicroseconds({ type }: Column): boolean {
  return type.kind === "instant" || ("digits" in type && type.digits === TICK_DIGITS);
}

function spelt(type: SpeltType, times: arrow.Data): arrow.Data {
  const { length, nullBitmap, nullCount } = times;
  const [data, valueOffsets] = [Buffer.allocUnsafe(length * LONGEST_TIME_TEXT), new Int32Array(length + 1)];
  const [write, validity] = [textWriter(type, times, data), validityOf(times)];
  for (let row = 0, end = 0; row < length; row++) {
    if (!isNull(validity, row)) end = write(row, end);
    valueOffsets[row + 1] = end;
  }
  return arrow.makeData({ type: new arrow.Utf8(), length, nullBitmap, nullCount, data, valueOffsets });
}

/** Turns into text the columns that a timestamp in microseconds cannot hold: a seventh digit, or an offset. */
export function withTimesAsText({ columns, batches }: Rows): Rows {
  const asText = columns.map((column): Column => {
    const { name, declared } = column;
    return exceedsMicroseconds(column) ? { name, declared, type: { kind: "text", length: LONGEST_TIME_TEXT } } : column;
  });
  async function* converted(): AsyncIterable<Batch> {
    for await (const batch of batches) {
      const children = columns.map((column, index) => {
        const data = batch.data.children[index] as arrow.Data;
        return exceedsMicroseconds(column) ? spelt(column.type as SpeltType, data) : data;
      });
      yield assembleBatch(
        columns.map(({ name }) => name),
        children,
      );
    }
  }
  return { columns: asText, batches: converted() };
}

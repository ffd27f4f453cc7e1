import * as arrow from "apache-arrow";
import * as wasm from "parquet-wasm/node";
import { assembleBatch, type Batch, type Rows, toBatch } from "../model/batches";
import type { Column } from "../model/columns";
import { floorDivide } from "../model/decimals";

const ROW_GROUP_BYTES = 16 * 2 ** 20;
export const TICKS_PER_MICROSECOND = 10n;

function inMicroseconds(ticks: arrow.Data, type: arrow.DataType): arrow.Data {
  const data = (ticks.values as BigInt64Array).map((value) => floorDivide(value, TICKS_PER_MICROSECOND));
  return arrow.makeData({ type, length: ticks.length, nullBitmap: ticks.nullBitmap, nullCount: -1, data } as never);
}

/** Times become microseconds, which every reader opens. */
function parquetData({ type }: Column, data: arrow.Data): arrow.Data {
  if (type.kind === "time") return inMicroseconds(data, new arrow.TimeMicrosecond());
  if (type.kind === "datetime") return inMicroseconds(data, new arrow.TimestampMicrosecond());
  if (type.kind !== "instant") return data;
  return inMicroseconds(data.children[0] as arrow.Data, new arrow.TimestampMicrosecond("UTC"));
}

function toWasm(columns: Column[], batch: Batch): wasm.Table {
  const converted = assembleBatch(
    columns.map((column) => column.name),
    columns.map((column, index) => parquetData(column, batch.data.children[index] as arrow.Data)),
  );
  return wasm.Table.fromIPCStream(arrow.tableToIPC(new arrow.Table(converted), "stream"));
}

function properties(): wasm.WriterProperties {
  return new wasm.WriterPropertiesBuilder()
    .setCompression(wasm.Compression.SNAPPY)
    .setMaxRowGroupBytes(ROW_GROUP_BYTES)
    .build();
}

export async function* encodeParquet({ columns, batches }: Rows): AsyncIterable<Uint8Array> {
  const input = batches[Symbol.asyncIterator]();
  const first = await input.next();
  if (first.done) return yield wasm.writeParquet(toWasm(columns, toBatch(columns, [])), properties());

  // The writer must never see an error, which would leave its memory unfreed: its input just ends, and the
  // failure is thrown here instead of the footer being passed on.
  let failure: { error: unknown } | undefined;
  let abandoned = false;
  async function* wasmBatches(): AsyncIterable<wasm.RecordBatch> {
    try {
      for (let next = first; !next.done && !abandoned; next = await input.next()) {
        const table = toWasm(columns, next.value);
        const parts = table.recordBatches();
        table.free();
        yield* parts;
      }
    } catch (error) {
      failure = { error };
    }
  }

  const feed = wasmBatches()[Symbol.asyncIterator]();
  const stream = new ReadableStream<wasm.RecordBatch>(
    {
      async pull(controller) {
        const next = await feed.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
    },
    { highWaterMark: 0 },
  );
  const output = (await wasm.transformParquetStream(stream, properties())).getReader();
  try {
    for (let chunk = await output.read(); !chunk.done && !failure; chunk = await output.read()) yield chunk.value;
    if (failure) throw failure.error;
  } finally {
    abandoned = true;
    void drain(output);
  }
}

/** Lets the writer run to its end, the only point at which it frees its memory. */
async function drain(output: ReadableStreamDefaultReader): Promise<void> {
  while (!(await output.read().catch(() => ({ done: true }))).done);
}

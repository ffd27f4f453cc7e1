import * as arrow from "apache-arrow";
import type { Cell, Column, ColumnType, Instant } from "./columns";
import { inColumn, ValueError } from "./errors";

/** Rows in flight. The columns travel beside the batches, because Arrow has no type for ticks of 100 ns. */
export interface Rows {
  columns: Column[];
  batches: AsyncIterable<Batch>;
}

export type Batch = arrow.RecordBatch;
export type Cells = (Cell | null)[];

const INSTANT = new arrow.Struct([
  new arrow.Field("ticks", new arrow.Int64()),
  new arrow.Field("offsetMinutes", new arrow.Int16()),
]);
const INTEGERS = { 8: new arrow.Uint8(), 16: new arrow.Int16(), 32: new arrow.Int32(), 64: new arrow.Int64() };

function arrowType(type: ColumnType): arrow.DataType {
  switch (type.kind) {
    case "boolean":
      return new arrow.Bool();
    case "integer":
      return INTEGERS[type.bits];
    case "float":
      return type.bits === 32 ? new arrow.Float32() : new arrow.Float64();
    case "decimal":
      return new arrow.Decimal(type.scale, type.precision, 128);
    case "text":
    case "uuid":
      return new arrow.Utf8();
    case "binary":
      return new arrow.Binary();
    case "date":
      return new arrow.DateDay();
    case "time":
    case "datetime":
      return new arrow.Int64();
    case "instant":
      return INSTANT;
  }
}

function packVariableWidth(cells: Cells): { data: Uint8Array; valueOffsets: Int32Array } {
  const values = cells as (string | Uint8Array | null)[];
  const data = Buffer.allocUnsafe(values.reduce((size, value) => size + Buffer.byteLength(value ?? ""), 0));
  const valueOffsets = new Int32Array(values.length + 1);
  let end = 0;
  values.forEach((value, row) => {
    if (typeof value === "string") {
      if (!value.isWellFormed()) throw new ValueError("is not valid Unicode: it has half of a surrogate pair");
      end += data.write(value, end);
    } else if (value !== null) {
      data.set(value, end);
      end += value.length;
    }
    valueOffsets[row + 1] = end;
  });
  return { data, valueOffsets };
}

function packDecimals(cells: Cells): Uint32Array {
  const halves = new BigInt64Array(cells.length * 2);
  cells.forEach((cell, row) => {
    if (cell === null) return;
    halves[row * 2] = cell as bigint;
    halves[row * 2 + 1] = (cell as bigint) >> 64n;
  });
  return new Uint32Array(halves.buffer);
}

function packBits(cells: Cells, isSet: (cell: Cell | null) => boolean): Uint8Array {
  const bits = new Uint8Array(Math.ceil(cells.length / 8));
  cells.forEach((cell, row) => {
    if (isSet(cell)) bits[row >> 3] = (bits[row >> 3] as number) | (1 << (row & 7));
  });
  return bits;
}

// Buffers are filled directly: Arrow's builders take dates as milliseconds, and are several times slower.
function packValues(type: arrow.DataType, cells: Cells): object {
  if (arrow.DataType.isBool(type)) return { data: packBits(cells, (cell) => cell === true) };
  if (arrow.DataType.isUtf8(type) || arrow.DataType.isBinary(type)) return packVariableWidth(cells);
  if (arrow.DataType.isDecimal(type)) return { data: packDecimals(cells) };
  if (arrow.DataType.isStruct(type)) {
    const part = (name: string): Cells => cells.map((cell) => cell && (cell as Instant)[name as keyof Instant]);
    return { children: type.children.map((field) => pack(field.type, part(field.name))) };
  }
  const data = new type.ArrayType(cells.length);
  cells.forEach((cell, row) => {
    if (cell !== null) data[row] = cell;
  });
  return { data };
}

function pack(type: arrow.DataType, cells: Cells): arrow.Data {
  const nullBitmap = packBits(cells, (cell) => cell !== null);
  return arrow.makeData({ type, length: cells.length, nullBitmap, nullCount: -1, ...packValues(type, cells) });
}

export function assembleBatch(names: string[], children: arrow.Data[]): Batch {
  const fields = children.map((data, index) => new arrow.Field(names[index] as string, data.type, true));
  const length = children[0]?.length ?? 0;
  const data = arrow.makeData({ type: new arrow.Struct(fields), length, nullCount: 0, children });
  return new arrow.RecordBatch(new arrow.Schema(fields), data);
}

/** Makes a batch from the cells of each column. */
export function toBatch(columns: Column[], cells: Cells[]): Batch {
  return assembleBatch(
    columns.map((column) => column.name),
    columns.map(({ name, type }, index) => inColumn(name, () => pack(arrowType(type), cells[index] ?? []))),
  );
}

function cellReader(data: arrow.Data): (row: number) => Cell {
  const { type, values, valueOffsets } = data;
  if (arrow.DataType.isBool(type)) return (row) => arrow.util.getBool(null, row, values[row >> 3], row & 7);
  if (arrow.DataType.isUtf8(type) || arrow.DataType.isBinary(type)) {
    const bytes = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
    if (arrow.DataType.isBinary(type)) return (row) => bytes.subarray(valueOffsets[row], valueOffsets[row + 1]);
    return (row) => bytes.toString("utf8", valueOffsets[row], valueOffsets[row + 1]);
  }
  if (arrow.DataType.isDecimal(type)) {
    const view = new DataView(values.buffer, values.byteOffset);
    return (row) => (view.getBigInt64(row * 16 + 8, true) << 64n) | view.getBigUint64(row * 16, true);
  }
  if (arrow.DataType.isStruct(type)) {
    const [ticks, offsets] = data.children.map((child) => child.values);
    return (row) => ({ ticks: ticks[row], offsetMinutes: offsets[row] });
  }
  return (row) => values[row];
}

/** The cells of one column of a batch. */
export function cellsOf(batch: Batch, index: number): Cells {
  const data = batch.data.children[index] as arrow.Data;
  const read = cellReader(data);
  const cells: Cells = new Array(batch.numRows);
  for (let row = 0; row < cells.length; row++) cells[row] = data.getValid(row) ? read(row) : null;
  return cells;
}

/** The batch's first `columns`, and of those the rows that `keep` marks. */
export function keepRows(batch: Batch, columns: Column[], keep: boolean[]): Batch {
  if (keep.includes(false)) {
    return toBatch(
      columns,
      columns.map((_, index) => cellsOf(batch, index).filter((_, row) => keep[row])),
    );
  }
  return assembleBatch(
    columns.map(({ name }) => name),
    batch.data.children.slice(0, columns.length),
  );
}

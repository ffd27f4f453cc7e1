import { type Batch, cellsOf } from "../../model/batches";
import type { ColumnType } from "../../model/columns";
import { converter, narrowingConverter } from "../../model/conversions";
import { inColumn, ValueError } from "../../model/errors";
import type { Pairing } from "./target-table";
import type { StagedColumn } from "./writer";

export const RANK_COLUMN = "watermark_rank";

/** Numbered names, since the source's own may clash on this engine. */
export function stagedName(position: number): string {
  return `c${position}`;
}

export function stagedColumns(pairings: Pairing[], ranked: boolean): StagedColumn[] {
  const columns = pairings.map(({ target }, position) => ({
    name: stagedName(position),
    stagedAs: target.stagedAs,
    target: target.name,
  }));
  return ranked ? [...columns, { name: RANK_COLUMN, stagedAs: "bigint", target: RANK_COLUMN }] : columns;
}

function columnEncoder({ source, index, target, isKey }: Pairing): (batch: Batch) => unknown[] {
  const type = target.type as ColumnType;
  // Narrowing a key would merge rows.
  const convert = isKey ? converter(source.type, type) : narrowingConverter(source.type, type);
  const encodeNull = (): null => {
    if (isKey) throw new ValueError("is NULL, which an upsert's key cannot be");
    if (!target.nullable) throw new ValueError("is NULL, which the sink's column does not allow");
    return null;
  };
  return (batch) =>
    inColumn(target.name, () =>
      cellsOf(batch, index).map((cell) => (cell === null ? encodeNull() : target.encode(convert(cell)))),
    );
}

/** Every value is checked here against its column, because servers round, pad and cut without a word. */
export function batchEncoder(pairings: Pairing[], ranked: boolean): (batch: Batch) => unknown[][] {
  const encoders = pairings.map(columnEncoder);
  if (ranked) encoders.push((batch) => cellsOf(batch, batch.numCols - 1).map(String));
  return (batch) => encoders.map((encode) => encode(batch));
}

import { assembleBatch, type Batch, cellsOf, type Rows, toBatch } from "../../model/batches";
import { toBuffer } from "../../model/cell-text";
import type { Cell, Column, ColumnType } from "../../model/columns";
import { cellTicks, isTemporal } from "../../model/watermarks";

// An upsert keeps the row with the highest watermark. The source's own ranks would start anew in each part, so there
// the watermark itself serves, as a 64-bit integer.

const RANK: Column = { name: "tidemark_rank", declared: "bigint", type: { kind: "integer", bits: 64 } };
const LOWEST = -(2n ** 63n);
const MOST_DIGITS = 18;

export function canRank({ type }: Column): boolean {
  return type.kind === "decimal" ? type.precision <= MOST_DIGITS : type.kind !== "text" && type.kind !== "float";
}

function rankOf(type: ColumnType, cell: Cell): bigint {
  if (type.kind === "binary") return toBuffer(cell as Uint8Array).readBigUInt64BE() + LOWEST;
  return isTemporal(type) ? cellTicks(type, cell) : BigInt(cell as number | bigint);
}

/** Puts a rank in the place of the watermark's columns, with which the rows end. */
export function withRanks({ columns, batches }: Rows, watermark: Column[]): Rows {
  const data = columns.slice(0, -watermark.length);
  const ranked = [...data, RANK];
  async function* converted(): AsyncIterable<Batch> {
    for await (const batch of batches) {
      const ranks: bigint[] = new Array(batch.numRows).fill(LOWEST);
      watermark.forEach(({ type }, index) => {
        cellsOf(batch, data.length + index).forEach((cell, row) => {
          const rank = cell === null ? LOWEST : rankOf(type, cell);
          if (rank > (ranks[row] as bigint)) ranks[row] = rank;
        });
      });
      yield assembleBatch(
        ranked.map(({ name }) => name),
        [...batch.data.children.slice(0, data.length), ...toBatch([RANK], [ranks]).data.children],
      );
    }
  }
  return { columns: ranked, batches: converted() };
}

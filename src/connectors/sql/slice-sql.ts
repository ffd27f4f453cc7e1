import { type Lexicon, tokenize } from "../scripts/tokens";
import type { Edges, Range, Slice } from "../slices";
import type { Bind, Reader } from "./reader";
import type { WatermarkSql } from "./watermark-sql";

const MARKER = "adfdynamicrangepartitioncondition";
const MAY_HAVE_MARKER = new RegExp(`\\?${MARKER}`, "i");

/** The query's text around each `?AdfDynamicRangePartitionCondition`. One in a comment or a string is only text. */
export function aroundMarkers(query: string, lexicon: Lexicon): string[] {
  if (!MAY_HAVE_MARKER.test(query)) return [query];
  const pieces = [""];
  const tokens = tokenize(query, lexicon);
  for (const [index, { text }] of tokens.entries()) {
    const isMarker = text.toLowerCase() === MARKER && tokens[index - 1]?.text === "?";
    const before = pieces.pop() as string;
    pieces.push(...(isMarker ? [before.slice(0, -1), ""] : [before + text]));
  }
  return pieces;
}

function inRange(reader: Reader, { column, low, high, includesLow }: Range, bind: Bind): string {
  const compare = (operator: string, bound: string | undefined): string[] =>
    bound === undefined ? [] : [`${reader.ordered(column, bind)} ${operator} ${reader.bound(column, bound, bind)}`];
  const within = [...compare(includesLow ? ">=" : ">", low), ...compare(includesLow ? "<" : "<=", high)].join(" and ");
  return low === undefined ? `${within} or ${reader.quote(column.name)} is null` : within;
}

export function inSlice(reader: Reader, slice: Slice, bind: Bind): string {
  return `(${"condition" in slice ? slice.condition : inRange(reader, slice, bind)})`;
}

export function atEdges(watermark: WatermarkSql, { start, kept: { low, includesLow } }: Edges): string {
  const old = start === null ? "" : `${watermark.atMost(start)} or `;
  return `(${old}${includesLow && low !== null ? watermark.atLeast(low) : watermark.above(low)})`;
}

/** NOT would drop the rows for which the condition is unknown. */
export function outside(condition: string): string {
  return `case when ${condition} then 1 else 0 end = 0`;
}

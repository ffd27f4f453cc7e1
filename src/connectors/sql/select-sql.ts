import type { Window } from "../../model/watermarks";
import { type Lexicon, tokenize } from "../scripts/tokens";
import type { Edges, Slice } from "../slices";
import type { Relation, Selection } from "../source";
import type { Bind, Reader } from "./reader";
import { aroundMarkers, atEdges, inSlice, outside } from "./slice-sql";
import { WatermarkSql } from "./watermark-sql";

/** What a selection adds after the data: a name, and an expression. */
type Extra = [string, (watermark: WatermarkSql) => string];

/** The text of the statement that reads a selection. Parameters are bound in the order in which they stand in it. */
export class SelectSql {
  constructor(
    private readonly reader: Reader,
    private readonly lexicon: Lexicon,
  ) {}

  extras({ window, ranked, marked, tiesWith = [] }: Selection): Extra[] {
    if (!window) return [];
    const { columns } = window;
    const extras = (marked ? columns : []).map(
      ({ name }, index): Extra => [`tidemark_mark${index}`, () => this.reader.quote(name)],
    );
    if (ranked)
      extras.push(["tidemark_rank", (sql) => `cast(dense_rank() over (order by ${sql.order(window)}) as bigint)`]);
    for (const [index, watermark] of tiesWith.entries())
      extras.push([
        `tidemark_tie${index}`,
        (sql) => `cast(case when ${sql.equals(watermark)} then 1 else 0 end as int)`,
      ]);
    return extras;
  }

  select(relation: Relation, selection: Selection, bind: Bind): string {
    const { window, mappings, portion } = selection;
    const columns = mappings ? [...new Set(mappings.map(({ source }) => this.reader.quote(String(source))))] : ["*"];
    const watermark = new WatermarkSql(this.reader, window?.columns ?? [], bind);
    const extras = this.extras(selection).map(([name, expression]) => `${expression(watermark)} as ${name}`);
    const from = this.from(relation, portion?.slice, bind);
    const conditions = [
      ...(window ? [this.within(window, portion?.edges, bind, !portion?.slice)] : []),
      ...(portion?.slice && !this.hasMarker(relation) ? [inSlice(this.reader, portion.slice, bind)] : []),
    ];
    const where = conditions.length > 0 ? ` where ${conditions.join(" and ")}` : "";
    return `select ${[...columns, ...extras].join(", ")} from ${from}${where}`;
  }

  /** The window's rows. Given its edges, either those there or the others. */
  within(window: Window, edges: Edges | undefined, bind: Bind, isAtEdges: boolean): string {
    const watermark = new WatermarkSql(this.reader, window.columns, bind);
    const within = `(${watermark.within(window)})`;
    if (!edges) return within;
    return `${within} and ${isAtEdges ? atEdges(watermark, edges) : outside(atEdges(watermark, edges))}`;
  }

  opensWithCte(relation: Relation): boolean {
    const tokens = "query" in relation ? tokenize(relation.query, this.lexicon) : [];
    return tokens.find((token) => token.kind === "word")?.text.toLowerCase() === "with";
  }

  hasMarker(relation: Relation): boolean {
    return "query" in relation && aroundMarkers(relation.query, this.lexicon).length > 1;
  }

  /** A user's query, with the slice's condition for each marker. */
  query({ query }: { query: string }, slice?: Slice, bind?: Bind): string {
    const condition = (): string => (slice && bind ? inSlice(this.reader, slice, bind) : "1 = 1");
    return aroundMarkers(query, this.lexicon).reduce((text, next) => text + condition() + next);
  }

  from(relation: Relation, slice?: Slice, bind?: Bind): string {
    if (!("query" in relation)) return this.reader.tableReference(relation);
    // The line break ends a comment on the query's last line.
    return `(${this.query(relation, slice, bind)
      .trimEnd()
      .replace(/;(\s*--[^\n']*)?$/, "")}\n) as source_query`;
  }
}

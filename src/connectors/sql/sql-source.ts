import type { Cells, Rows } from "../../model/batches";
import type { Column } from "../../model/columns";
import { listed, TransientError } from "../../model/errors";
import { canBeWatermark, formatWatermark, type Window } from "../../model/watermarks";
import type { Mapping, Reading, Relation, Selection, Source } from "../source";
import { decodeColumn, findField, missingField, pickAll, pickMapped, project, toColumn } from "./projection";
import type { Bind, Cursor, Field, Reader } from "./reader";

const RANK = "tidemark_rank";

/** A source on any SQL engine. */
export class SqlSource implements Source {
  constructor(
    private readonly reader: Reader,
    readonly timeZone?: string,
  ) {}

  async watermarkColumn(reading: Reading, name: string): Promise<Column> {
    const fields = await this.describe(reading, "*");
    const field = findField(fields, name) ?? (await this.hiddenField(reading, name));
    if (field?.type && canBeWatermark(field.type)) return toColumn(field);
    const fault = field
      ? `Column "${name}" is a ${field.declared}, which has no useful order`
      : `The source has no column "${name}"`;
    const usable = fields.filter(({ type }) => type && canBeWatermark(type)).map((field) => field.name);
    throw new Error(`${fault}. Set watermarkColumnName to one of: ${listed(usable)}.`);
  }

  async highest(reading: Reading, column: Column, low: string | null): Promise<string | null> {
    const name = this.reader.quote(column.name);
    const build = (bind: Bind): string => {
      const filter = low === null ? `${name} is not null` : this.compare(column, ">", low, bind);
      const order = this.reader.ordered(column, bind);
      return this.reader.selectFirst(
        name,
        `from ${this.from(reading.relation)} where ${filter} order by ${order} desc`,
      );
    };
    // A watermark taken from a row that is later rolled back would hide the rows below it.
    const isolation = reading.isolation === "ReadUncommitted" ? undefined : reading.isolation;
    const [cell = null] = await this.withCursor({ ...reading, isolation }, build, async ({ fields, chunks }) => {
      const cells: Cells = [];
      for await (const rows of chunks) cells.push(...decodeColumn(fields[0] as Field, 0, rows));
      return cells;
    });
    if (cell === null) return null;
    const highest = formatWatermark(column.type, cell);
    return this.reader.settled ? this.reader.settled(column, low, highest) : highest;
  }

  async read<T>(reading: Reading, selection: Selection, consume: (rows: Rows) => Promise<T>): Promise<T> {
    const { relation } = reading;
    const { window, mappings, ranked, warn } = selection;
    // Unwrapped, a full load's query may be anything that returns rows: a CTE, an ORDER BY, a procedure call.
    const asWritten = !window && "query" in relation ? relation.query : undefined;
    const named = mappings && asWritten === undefined ? await this.byName(reading, mappings) : mappings;
    const build = (bind: Bind): string => asWritten ?? this.select(relation, { ...selection, mappings: named }, bind);
    return this.withCursor(reading, build, ({ fields, chunks }) => {
      const picks = named
        ? pickMapped(fields, ranked ? [...named, { source: RANK, sink: RANK }] : named)
        : pickAll(fields);
      return consume(project(picks, chunks, warn));
    });
  }

  close(): Promise<void> {
    return this.reader.close();
  }

  private select(relation: Relation, { window, mappings, ranked }: Selection, bind: Bind): string {
    const columns = mappings ? [...new Set(mappings.map(({ source }) => this.reader.quote(String(source))))] : ["*"];
    if (window && ranked) {
      columns.push(
        `cast(dense_rank() over (order by ${this.reader.ordered(window.column, bind)}) as bigint) as ${RANK}`,
      );
    }
    return `select ${columns.join(", ")} from ${this.from(relation)}${window ? ` where ${this.within(window, bind)}` : ""}`;
  }

  /** The mappings, with each source column named as the source spells it. */
  private async byName(reading: Reading, mappings: Mapping[]): Promise<Mapping[]> {
    const fields = await this.describe(reading, "*");
    const named: Mapping[] = [];
    for (const { source, sink } of mappings) {
      const field =
        findField(fields, source) ?? (typeof source === "string" && (await this.hiddenField(reading, source)));
      if (!field) throw missingField(fields, source);
      named.push({ source: field.name, sink });
    }
    return named;
  }

  private from(relation: Relation): string {
    if (!("query" in relation)) return this.reader.tableReference(relation);
    // The line break ends a comment on the query's last line.
    return `(${relation.query.trimEnd().replace(/;(\s*--[^\n']*)?$/, "")}\n) as source_query`;
  }

  private compare(column: Column, operator: string, watermark: string, bind: Bind): string {
    return `${this.reader.ordered(column, bind)} ${operator} ${this.reader.bound(column, watermark, bind)}`;
  }

  private within({ column, low, high }: Window, bind: Bind): string {
    if (high === null) return "1 = 0";
    const above = low === null ? "" : `${this.compare(column, ">", low, bind)} and `;
    return above + this.compare(column, "<=", high, bind);
  }

  private describe(reading: Reading, columns: string): Promise<Field[]> {
    const build = (): string => `select ${columns} from ${this.from(reading.relation)} where 1 = 0`;
    return this.withCursor(reading, build, async ({ fields, chunks }) => {
      // Reading to the end spares the connection a cancel.
      for await (const _ of chunks);
      return fields;
    });
  }

  /** `*` leaves out some columns, such as the period of a temporal table. */
  private async hiddenField(reading: Reading, name: string): Promise<Field | undefined> {
    try {
      const [field] = await this.describe(reading, this.reader.quote(name));
      return field;
    } catch (error) {
      if (error instanceof TransientError || reading.signal.aborted) throw error;
      return undefined;
    }
  }

  private async withCursor<T>(
    reading: Reading,
    build: (bind: Bind) => string,
    use: (cursor: Cursor) => Promise<T>,
  ): Promise<T> {
    const parameters: unknown[] = [];
    const sql = build((value) => this.reader.placeholder(parameters.push(value)));
    reading.signal.throwIfAborted();
    const cursor = await this.reader.open({ sql, parameters }, reading);
    try {
      return await use(cursor);
    } finally {
      await cursor.close();
    }
  }
}

import { type Batch, type Cells, type Rows, toBatch } from "../../model/batches";
import type { Column } from "../../model/columns";
import { inColumn, listed, TransientError } from "../../model/errors";
import { findByName } from "../../model/names";
import { canBeWatermark, formatWatermark, type Window } from "../../model/watermarks";
import type { Reading, Relation, Source } from "../source";
import type { Bind, Cursor, Field, Reader } from "./reader";

function toColumn({ name, type, declared }: Field): Column {
  if (type) return { name, type, declared };
  throw new Error(
    `Column "${name}" has the type ${declared}, which cannot be copied. Convert it to text in a query or a view.`,
  );
}

function toColumns(fields: Field[]): Column[] {
  const names = new Set<string>();
  for (const [index, { name }] of fields.entries()) {
    if (name === "") throw new Error(`Column ${index + 1} of the query has no name. Give it one with AS.`);
    if (names.has(name)) throw new Error(`The query has two columns named "${name}". Rename one with AS.`);
    names.add(name);
  }
  return fields.map(toColumn);
}

function decodeColumn({ name, decode }: Field, index: number, rows: unknown[][]): Cells {
  return inColumn(name, () => rows.map((row) => (row[index] === null ? null : decode(row[index]))));
}

async function* toBatches({ fields, chunks }: Cursor, columns: Column[]): AsyncIterable<Batch> {
  for await (const rows of chunks) {
    if (rows.length === 0) continue;
    const cells = fields.map((field, index) => decodeColumn(field, index, rows));
    yield toBatch(columns, cells);
  }
}

/** A source on any SQL engine. */
export class SqlSource implements Source {
  constructor(private readonly reader: Reader) {}

  async watermarkColumn(reading: Reading, name: string): Promise<Column> {
    const fields = await this.describe(reading, "*");
    const field = findByName(fields, name, (field) => field.name) ?? (await this.hiddenField(reading, name));
    if (field?.type && canBeWatermark(field.type)) return toColumn(field);
    const fault = field
      ? `Column "${name}" is a ${field.declared}, which has no useful order`
      : `The source has no column "${name}"`;
    const usable = fields.filter(({ type }) => type && canBeWatermark(type)).map((field) => field.name);
    throw new Error(`${fault}. Set watermarkColumnName to one of: ${listed(usable)}.`);
  }

  highest(reading: Reading, column: Column, low: string | null): Promise<string | null> {
    const name = this.reader.quote(column.name);
    const build = (bind: Bind): string => {
      const filter = low === null ? `${name} is not null` : this.compare(column, ">", low, bind);
      const order = this.reader.ordered(column, bind);
      return this.reader.selectFirst(
        name,
        `from ${this.from(reading.relation)} where ${filter} order by ${order} desc`,
      );
    };
    return this.withCursor(reading, build, async ({ fields, chunks }) => {
      const cells: Cells = [];
      for await (const rows of chunks) cells.push(...decodeColumn(fields[0] as Field, 0, rows));
      const [highest = null] = cells;
      return highest === null ? null : formatWatermark(column.type, highest);
    });
  }

  read<T>(reading: Reading, window: Window | undefined, consume: (rows: Rows) => Promise<T>): Promise<T> {
    const { relation } = reading;
    const build = (bind: Bind): string => {
      // Unwrapped, a full load's query may be anything that returns rows: a CTE, an ORDER BY, a procedure call.
      if (!window && "query" in relation) return relation.query;
      return `select * from ${this.from(relation)}${window ? ` where ${this.within(window, bind)}` : ""}`;
    };
    return this.withCursor(reading, build, (cursor) => {
      const columns = toColumns(cursor.fields);
      return consume({ columns, batches: toBatches(cursor, columns) });
    });
  }

  close(): Promise<void> {
    return this.reader.close();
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

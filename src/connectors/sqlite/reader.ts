import { setImmediate } from "node:timers/promises";
import type Sqlite from "better-sqlite3";
import { packColumn } from "../../model/batches";
import { type ColumnType, MOST_DECIMAL_DIGITS } from "../../model/columns";
import { scaleDecimal } from "../../model/decimals";
import { inColumn } from "../../model/errors";
import { parseMoment, utcTicks } from "../../model/moments";
import { isTemporal } from "../../model/watermarks";
import type { Source } from "../source";
import {
  CHUNK_BYTES,
  type Chunk,
  type Cursor,
  doubleQuote,
  type Field,
  type Reader,
  type Statement,
} from "../sql/reader";
import { SqlSource } from "../sql/sql-source";
import { sqliteDividing } from "./dividing";
import { openFile, whenUnlocked } from "./file";
import { decodeValue, keepsText, toNumber, typeOfDeclared } from "./types";

function ticksOf(value: unknown): bigint {
  return utcTicks(parseMoment(String(value)));
}

/** Digits of one width, shifted to be positive, whose text order is their order as numbers. */
function sortableDecimal(value: unknown, scale: number): string {
  return String(scaleDecimal(String(value), scale).unscaled + 2n * 10n ** BigInt(MOST_DECIMAL_DIGITS));
}

/** The expressions of a query have no declared type, but a table made from it shows what each CAST gives. */
function affinities(database: Sqlite.Database, { sql, parameters }: Statement): string[] {
  const query = sql.trimEnd().replace(/;$/, "");
  try {
    database.prepare(`create temp table described as select * from (${query}\n) limit 0`).run(parameters);
  } catch {
    return [];
  }
  return database.prepare("select type from temp.pragma_table_info('described')").pluck().all() as string[];
}

function describe(database: Sqlite.Database, query: Sqlite.Statement, statement: Statement): Field[] {
  const columns = query.columns();
  const casts = columns.some((column) => !column.type) ? affinities(database, statement) : [];
  return columns.map((column, index) => {
    const declared = column.type ?? casts[index] ?? "";
    const type = typeOfDeclared(declared);
    return {
      name: column.name,
      declared,
      type,
      replacesInvalidText: type.kind === "text",
    };
  });
}

function openCursor(database: Sqlite.Database, statement: Statement, signal: AbortSignal): Cursor {
  const query = database.prepare(statement.sql);
  if (!query.reader) throw new Error("The query returns no rows. Make it a SELECT.");
  const fields = describe(database, query, statement);
  const rows = query.raw().safeIntegers().iterate(statement.parameters) as IterableIterator<unknown[]>;
  // The first step takes the read lock, so it must happen while a busy file can still be waited for.
  let next = rows.next();

  async function* chunks(): AsyncIterable<Chunk> {
    while (!next.done) {
      const some: unknown[][] = [];
      for (let bytes = 0; !next.done && bytes < CHUNK_BYTES; next = rows.next()) {
        some.push(next.value);
        for (const value of next.value)
          bytes += 16 + (typeof value === "string" || value instanceof Uint8Array ? value.length : 0);
      }
      // The driver blocks the thread. Pausing lets leases be renewed and timeouts fire.
      await setImmediate();
      signal.throwIfAborted();
      yield {
        column(field, index) {
          const type = field.type as ColumnType;
          return packColumn(
            type,
            some.map((row) => (row[index] === null ? null : decodeValue(type, row[index]))),
          );
        },
      };
    }
  }
  const close = async (): Promise<void> => {
    rows.return?.();
    database.close();
  };
  return { fields, chunks: chunks(), close };
}

export function sqliteSource(file: string, timeZone?: string): Source {
  const reader: Reader = {
    quote: doubleQuote,
    placeholder: () => "?",
    tableReference: ({ table }) => doubleQuote(table),
    selectFirst: (columns, rest) => `select ${columns} ${rest} limit 1`,
    clock: "strftime('%Y-%m-%d %H:%M:%f', 'now')",

    ordered({ name, type, declared }, bind) {
      // Nothing would tell whether the stored watermark "10" is to be compared as a number or as text.
      if (declared === "") throw new Error(`Watermark column "${name}" has no declared type. CAST it in a query.`);
      if (type.kind === "decimal" && keepsText(declared)) {
        return `tidemark_decimal(${doubleQuote(name)}, ${bind(name)}, ${type.scale})`;
      }
      if (type.kind === "uuid") return `lower(${doubleQuote(name)})`;
      // As text, `2024-06-01T09:00` would sort after `2024-06-01 10:00`.
      return isTemporal(type) ? `tidemark_ticks(${doubleQuote(name)}, ${bind(name)})` : doubleQuote(name);
    },

    bound({ type, declared }, watermark, bind) {
      if (isTemporal(type)) return bind(ticksOf(watermark));
      if (type.kind === "text" || type.kind === "uuid") return bind(watermark);
      if (type.kind === "decimal" && keepsText(declared)) return bind(sortableDecimal(watermark, type.scale));
      // A REAL's watermark is its exact shortest text.
      return bind(toNumber(watermark));
    },

    async open(statement, { signal }) {
      const database = openFile(file, { readonly: true });
      database.function("tidemark_ticks", { deterministic: true }, (value, column) =>
        value === null ? null : inColumn(String(column), () => ticksOf(value)),
      );
      database.function("tidemark_decimal", { deterministic: true }, (value, column, scale) =>
        value === null ? null : inColumn(String(column), () => sortableDecimal(value, Number(scale))),
      );
      try {
        return await whenUnlocked(() => openCursor(database, statement, signal), signal);
      } catch (error) {
        database.close();
        throw error;
      }
    },

    close: async () => {},
  };
  return new SqlSource(reader, sqliteDividing, timeZone);
}

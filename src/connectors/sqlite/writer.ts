import type Sqlite from "better-sqlite3";
import type { TableName } from "../../model/names";
import type { Sink } from "../sink";
import { doubleQuote } from "../sql/reader";
import { TableSink } from "../tables/table-sink";
import { cellsIn } from "../tables/values";
import { CREATED_MARK, type Result, type Session, stagingDefinitions } from "../tables/writer";
import { describeTable } from "./catalogue";
import { rethrow } from "./errors";
import { openFile, USE_WRITE_AHEAD_LOG, whenUnlocked } from "./file";
import { addKeyFunction } from "./keys";
import { declare } from "./types";

function tableReference({ table }: TableName): string {
  return doubleQuote(table);
}

function sessionOn(database: Sqlite.Database, signal: AbortSignal): Session {
  const run = (sql: string, parameters: unknown[]): Result => {
    const statement = database.prepare(sql);
    if (statement.reader) return { rows: statement.all(parameters) as Result["rows"], changed: 0 };
    return { rows: [], changed: statement.run(parameters).changes };
  };
  return {
    run: (sql, parameters = []) => whenUnlocked(() => run(sql, parameters), signal),
    async runScript(sql) {
      database.exec("savepoint before_script").exec(sql);
      try {
        return Boolean(database.exec("release before_script"));
      } catch {
        return false;
      }
    },
    async load(table, columns, batches) {
      const create = `create table ${tableReference(table)} (${stagingDefinitions(columns)})`;
      await whenUnlocked(() => database.exec(`drop table if exists ${tableReference(table)}; ${create}`), signal);
      const sql = `insert into ${tableReference(table)} values (${columns.map(() => "?").join(", ")})`;
      const insert = await whenUnlocked(() => database.prepare(sql), signal);
      // A transaction for each batch lets the ledger and other copies write in between.
      const insertAll = database.transaction((batch: unknown[][]) => {
        for (const row of batch[0]?.keys() ?? []) insert.run(batch.map((values) => values[row]));
      });
      for await (const batch of batches) await whenUnlocked(() => insertAll.immediate(batch as unknown[][]), signal);
    },
  };
}

/** Held open so that the write-ahead log is not folded back each time a session closes. */
export async function openAnchor(file: string): Promise<Sqlite.Database> {
  const anchor = openFile(file, { fileMustExist: false });
  await whenUnlocked(() => anchor.exec(USE_WRITE_AHEAD_LOG)).catch((error) => {
    anchor.close();
    throw error;
  });
  return anchor;
}

export async function sqliteSink(file: string): Promise<Sink> {
  const anchor = await openAnchor(file);

  /** Closing the connection rolls back what was not committed. */
  async function session<T>(signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const database = openFile(file);
    addKeyFunction(database);
    try {
      return await work(sessionOn(database, signal)).catch(rethrow);
    } finally {
      database.close();
    }
  }

  return new TableSink({
    quote: doubleQuote,
    tableReference,
    placeholder: () => "?",
    stagingSchema: "main",
    session,
    transaction: (signal, work) =>
      session(signal, async (inner) => {
        await inner.run("begin immediate");
        const result = await work(inner);
        await inner.run("commit");
        return result;
      }),
    describe: describeTable,
    // Every transaction already holds the file's one write lock.
    lock: async () => {},
    async stagingTables(session) {
      const { rows } = await session.run("select name from sqlite_schema where type = 'table'");
      return rows.map((row) => String(row.name));
    },
    encodeRanks: cellsIn,
    declare,
    ensureSchema: () => [],
    createTable: (table, definitions) => [
      `create table ${tableReference(table)} (/* ${CREATED_MARK} */ ${definitions.join(", ")})`,
    ],
    addColumn: (table, definition) => `alter table ${tableReference(table)} add column ${definition}`,
    insert: (table, columns, select) =>
      `insert into ${tableReference(table)} (${columns.map(({ name }) => doubleQuote(name)).join(", ")}) ${select}`,
    grants: [],
    close: async () => void anchor.close(),
  });
}

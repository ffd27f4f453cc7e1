import { existsSync } from "node:fs";
import path from "node:path";
import type Sqlite from "better-sqlite3";
import { cellsIn } from "../../model/batches";
import type { TableName } from "../../model/names";
import { probeFolder } from "../folder/inspection";
import type { Sink } from "../sink";
import { doubleQuote } from "../sql/reader";
import { TableSink } from "../tables/table-sink";
import { CREATED_MARK, type Result, type Session, stagingDefinitions, type Writer } from "../tables/writer";
import { describeTable } from "./catalogue";
import { rethrow } from "./errors";
import { openFile, USE_WRITE_AHEAD_LOG, whenUnlocked } from "./file";
import { addKeyFunction } from "./keys";
import { declare } from "./types";

function tableReference({ table }: TableName): string {
  return doubleQuote(table);
}

function sessionOn(database: Sqlite.Database, signal: AbortSignal, spoil: () => void): Session {
  const run = (sql: string, parameters: unknown[]): Result => {
    const statement = database.prepare(sql);
    if (statement.reader) return { rows: statement.all(parameters) as Result["rows"], changed: 0 };
    return { rows: [], changed: statement.run(parameters).changes };
  };
  return {
    run: (sql, parameters = []) => whenUnlocked(() => run(sql, parameters), signal),
    async runScript(sql) {
      // Its pragmas and temporary tables would stay on the connection.
      spoil();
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
  await probeFolder(path.dirname(file), true);
  /** Opened only for writing, since it makes the file and changes its journal. */
  let anchor: Promise<Sqlite.Database> | undefined;

  function prepareForWriting(): Promise<Sqlite.Database> {
    anchor ??= openAnchor(file).catch((error) => {
      anchor = undefined;
      throw error;
    });
    return anchor;
  }

  /** A new connection parses the whole schema, so one is kept for the next session. */
  let spare: Sqlite.Database | undefined;

  /** Closing the connection rolls back what was not committed. */
  async function session<T>(signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
    const held = await prepareForWriting();
    signal.throwIfAborted();
    const database = spare ?? openFile(file);
    if (!spare) addKeyFunction(database);
    spare = undefined;
    let spoilt = false;
    const spoil = (): void => {
      spoilt = true;
    };
    try {
      return await work(sessionOn(database, signal, spoil));
    } catch (error) {
      spoil();
      return rethrow(error);
    } finally {
      if (spoilt || spare || !held.open) database.close();
      else spare = database;
    }
  }

  /** A session that leaves no trace. */
  async function look<T>(signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
    const database = openFile(existsSync(file) ? file : ":memory:");
    return work(sessionOn(database, signal, () => {}))
      .catch(rethrow)
      .finally(() => database.close());
  }

  const writer: Writer = {
    quote: doubleQuote,
    tableReference,
    placeholder: () => "?",
    stagingSchema: "main",
    prepareForWriting,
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
    async close() {
      spare?.close();
      (await anchor)?.close();
    },
  };
  return new TableSink(writer, { ...writer, session: look });
}

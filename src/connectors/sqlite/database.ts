import type Sqlite from "better-sqlite3";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type QueryResult,
  SqliteDialect,
  SqliteDriver,
  sql,
} from "kysely";
import type { Database, NamedQuery } from "../database";
import { sqliteDiscovery } from "./discovery";
import { rethrow } from "./errors";
import { openFile, USE_WRITE_AHEAD_LOG, whenUnlocked } from "./file";

class PatientDriver extends SqliteDriver {
  private readonly prepared = new Map<string, Sqlite.Statement>();

  constructor(private readonly database: Sqlite.Database) {
    super({ database });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    return {
      executeQuery: <Row>(query: NamedQuery) => whenUnlocked(() => this.execute<Row>(query)).catch(rethrow),
      streamQuery: (query, chunkSize) => connection.streamQuery(query, chunkSize),
    };
  }

  private execute<Row>({ name, sql, parameters }: NamedQuery): QueryResult<Row> {
    const statement = (name && this.prepared.get(name)) || this.database.prepare(sql);
    if (name) this.prepared.set(name, statement);
    if (statement.reader) return { rows: statement.all(parameters) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
  }

  /** A transaction that starts by reading could not wait for the write lock later. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("begin immediate"));
  }

  /** On a full disk SQLite has rolled back already, and an error here would hide that cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    await super.rollbackTransaction(connection).catch(() => {});
  }
}

export async function sqliteDatabase(file: string): Promise<Database> {
  const database = openFile(file);
  return {
    dialect: new (class extends SqliteDialect {
      override createDriver(): Driver {
        return new PatientDriver(database);
      }
    })({ database }),
    hasOneWriter: true,
    discovery: sqliteDiscovery(file),
    types: {
      key: "text",
      text: "text",
      integer: "integer",
      bigint: "integer",
      time: "text",
      slot: "datetime2",
      flag: "bit",
    },
    async findTable({ table }, db) {
      const { rows } = await sql<{ name: string }>`select name from pragma_table_xinfo(${table})`.execute(db);
      return rows.length > 0 ? { name: { table }, columns: rows.map((row) => row.name) } : undefined;
    },
    now: (plusSeconds = 0) => sql`strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ${`${plusSeconds} seconds`})`,
    first: (query, count) => query.limit(count),
    asText: (column) => sql`cast(${column} as text)`,
    asSlot: (column) => sql`strftime('%Y-%m-%d %H:%M:%S', ${column})`,
    fromSlot: (slot) => sql`${slot}`,
    // Every transaction already holds the file's one write lock.
    lock: () => sql`select 1`,
    prepareForWriting: (db) => sql.raw(USE_WRITE_AHEAD_LOG).execute(db),
    grant: () => [],
    close: async () => void database.close(),
  };
}

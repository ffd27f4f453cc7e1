import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterTest } from "./cleanup";

export function uniqueName() {
  return `t${randomBytes(5).toString("hex")}`;
}

export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), "tidemark-")));
  afterTest(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function literal(text) {
  return text === null || text === undefined ? "null" : `'${String(text).replaceAll("'", "''")}'`;
}

// An engine's `create` gives one test a database, or a schema, of its own:
//   settings     the connection, as tidemark.yaml has it
//   schema       what control-table rows call the schema
//   table(name)  a table's quoted, qualified name
//   text(value)  a string literal
//   run(sql), query(sql), rename(from, to)

export const sqlite = {
  name: "SQLite",
  available: true,
  types: { identity: "integer primary key", text: "text", datetime: "datetime", datetime2: "datetime2", bit: "bit" },
  async create() {
    const file = path.join(scratchFolder(), "test.db");
    const database = new (require("better-sqlite3"))(file);
    afterTest(() => database.close());
    const table = (name) => `"${name.replaceAll('"', '""')}"`;
    return {
      engine: sqlite,
      settings: { type: "sqlite", path: file },
      schema: "dbo",
      table,
      text: literal,
      run: async (sql) => void database.exec(sql),
      query: async (sql) => database.prepare(sql).all(),
      rename: async (from, to) => void database.exec(`alter table ${table(from)} rename to ${table(to)}`),
    };
  },
};

export const sqlserver = {
  name: "SQL Server",
  available: Boolean(process.env.TEST_SQLSERVER),
  needs: "TEST_SQLSERVER",
  types: {
    identity: "int identity primary key",
    text: "nvarchar(max)",
    datetime: "datetime",
    datetime2: "datetime2",
    bit: "bit",
  },
  async create() {
    const connectionString = process.env.TEST_SQLSERVER;
    const pool = await new (require("mssql").ConnectionPool)(connectionString).connect();
    const query = async (sql) => (await pool.request().batch(sql)).recordset;
    const schema = uniqueName();
    const table = (name) => `[${schema}].[${name.replaceAll("]", "]]")}]`;
    await query(`create schema ${schema}`);
    afterTest(async () => {
      const objects = await query(
        `select name, type from sys.objects where schema_id = schema_id('${schema}') and type in ('U', 'V', 'P') order by object_id desc`,
      );
      const kinds = { U: "table", V: "view", P: "procedure" };
      // A test may leave something that cannot be dropped so simply. Its schema then stays, which harms no other.
      for (const { name, type } of objects) await query(`drop ${kinds[type.trim()]} ${table(name)}`).catch(() => {});
      await query(`drop schema ${schema}`).catch(() => {});
      await pool.close();
    });
    return {
      engine: sqlserver,
      settings: { type: "sqlserver", connectionString },
      schema,
      table,
      text: (value) => (value === null || value === undefined ? "null" : `N${literal(value)}`),
      run: async (sql) => void (await query(sql)),
      query,
      rename: async (from, to) => void (await query(`exec sp_rename '${schema}.${from}', '${to}', 'OBJECT'`)),
    };
  },
};

export const ENGINES = [sqlite, sqlserver];

/** Declares tests for an engine. Without its server they are reported as skipped. */
export function describeOn(engine, declare) {
  if (engine.available) describe(`on ${engine.name}`, () => declare(engine));
  else describe.skip(`on ${engine.name} (needs ${engine.needs})`, () => declare(engine));
}

export function onEveryEngine(declare) {
  for (const engine of ENGINES) describeOn(engine, declare);
}

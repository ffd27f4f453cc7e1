import type { Sink } from "../sink";
import { TableSink } from "../tables/table-sink";
import { CREATED_MARK, stringLiteral } from "../tables/writer";
import { copyField } from "./binary-copy";
import { describeTable } from "./catalogue";
import type { PostgresSettings } from "./index";
import { placeholder, quote, tableReference } from "./names";
import { openPool } from "./pool";
import { withSession } from "./session";
import { declare } from "./types";

/** IF NOT EXISTS would need the right to create schemas even where this one exists. */
export function ensureSchema(schema: string): string[] {
  const name = quote(schema);
  const body = `begin if to_regnamespace(${stringLiteral(name)}) is null then create schema ${name}; end if; end`;
  return [`do ${stringLiteral(body)}`];
}

export async function postgresSink(settings: PostgresSettings): Promise<Sink> {
  const { stagingSchema } = settings;
  const pool = await openPool(settings);
  return new TableSink({
    quote,
    tableReference,
    placeholder,
    stagingSchema,
    session: (signal, work) => withSession(pool, signal, work),
    transaction: (signal, work) =>
      withSession(pool, signal, async (session) => {
        await session.run("begin isolation level read committed");
        const result = await work(session);
        await session.run("commit");
        return result;
      }),
    describe: describeTable,
    lock: (session, table) => session.run("select pg_advisory_xact_lock(hashtext($1))", [`tidemark ${table.table}`]),
    async stagingTables(session) {
      const { rows } = await session.run("select tablename from pg_tables where schemaname = $1", [stagingSchema]);
      return rows.map((row) => String(row.tablename));
    },
    encodeRanks: (values) => copyField({ kind: "integer", bits: 64 }, values),
    declare,
    ensureSchema,
    createTable: (table, definitions) => [
      `create table ${tableReference(table)} (${definitions.join(", ")})`,
      `comment on table ${tableReference(table)} is '${CREATED_MARK}'`,
    ],
    addColumn: (table, definition) => `alter table ${tableReference(table)} add column ${definition}`,
    widenColumn: (table, { name }, type) =>
      `alter table ${tableReference(table)} alter column ${quote(name)} type ${type}`,
    insert: (table, columns, select) =>
      `insert into ${tableReference(table)} (${columns.map(({ name }) => quote(name)).join(", ")}) overriding system value ${select}`,
    grants: [
      `grant usage, create on schema ${quote(stagingSchema)} to <login>`,
      `grant select, insert, update on ${quote(stagingSchema)}.tidemark_receipts to <login>`,
      "grant usage on schema <schema> to <login>",
      "grant select, insert, update on <schema>.<table> to <login>",
    ],
    close: () => pool.end(),
  });
}

import type { Sink } from "../sink";
import { doubleQuote } from "../sql/reader";
import { TableSink } from "../tables/table-sink";
import { CREATED_MARK, stringLiteral } from "../tables/writer";
import { describeTable } from "./catalogue";
import type { PostgresSettings } from "./index";
import { placeholder, tableReference } from "./names";
import { openPool } from "./pool";
import { withSession } from "./session";
import { declare } from "./types";

export async function postgresSink(settings: PostgresSettings): Promise<Sink> {
  const { stagingSchema } = settings;
  const pool = await openPool(settings);
  return new TableSink({
    quote: doubleQuote,
    tableReference,
    placeholder,
    stagingSchema,
    session: (signal, work) => withSession(pool, signal, work),
    transaction: (signal, work) =>
      withSession(pool, signal, async (session) => {
        await session.run("begin");
        const result = await work(session);
        await session.run("commit");
        return result;
      }),
    describe: describeTable,
    async stagingTables(session) {
      const { rows } = await session.run("select tablename from pg_tables where schemaname = $1", [stagingSchema]);
      return rows.map((row) => String(row.tablename));
    },
    declare,
    // IF NOT EXISTS would need the right to create schemas even where this one exists.
    ensureSchema(schema) {
      const name = doubleQuote(schema);
      const body = `begin if to_regnamespace(${stringLiteral(name)}) is null then create schema ${name}; end if; end`;
      return [`do ${stringLiteral(body)}`];
    },
    createTable: (table, definitions) => [
      `create table ${tableReference(table)} (${definitions.join(", ")})`,
      `comment on table ${tableReference(table)} is '${CREATED_MARK}'`,
    ],
    addColumn: (table, definition) => `alter table ${tableReference(table)} add column ${definition}`,
    widenColumn: (table, { name }, type) =>
      `alter table ${tableReference(table)} alter column ${doubleQuote(name)} type ${type}`,
    insert: (table, columns, select) =>
      `insert into ${tableReference(table)} (${columns.map(({ name }) => doubleQuote(name)).join(", ")}) overriding system value ${select}`,
    grants: [
      `grant usage, create on schema ${doubleQuote(stagingSchema)} to <login>`,
      `grant select, insert, update on ${doubleQuote(stagingSchema)}.tidemark_receipts to <login>`,
      "grant usage on schema <schema> to <login>",
      "grant select, insert, update on <schema>.<table> to <login>",
    ],
    close: () => pool.end(),
  });
}

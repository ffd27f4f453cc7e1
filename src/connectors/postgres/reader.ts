import pg from "pg";
import { parseCell } from "../../model/cell-text";
import type { ColumnType } from "../../model/columns";
import type { Isolation, Reading, Source } from "../source";
import { type Cursor, doubleQuote, type Field, type Reader, type Statement } from "../sql/reader";
import { RowStream } from "../sql/row-stream";
import { SqlSource } from "../sql/sql-source";
import { rethrow, translate } from "./errors";
import type { PostgresSettings } from "./index";
import { placeholder, tableReference } from "./names";
import { abandon, openPool } from "./pool";
import { ENGINE, typeOfDeclared } from "./types";

const FIRST_USER_OID = 16_384;
const AS_TEXT = { getTypeParser: () => (text: string) => text };

/** Whatever the server's or the login's defaults, values come in these forms. */
const TEXT_FORMS = `set local timezone = 'UTC'; set local datestyle = 'ISO'; set local intervalstyle = 'iso_8601';
  set local extra_float_digits = 3; set local bytea_output = 'hex'`;

const ISOLATION: Record<Isolation, string> = {
  ReadUncommitted: "read committed",
  ReadCommitted: "read committed",
  RepeatableRead: "repeatable read",
  Snapshot: "repeatable read",
  Serializable: "serializable",
};

function toField({ name, dataTypeID }: pg.FieldDef, declared: string): Field {
  const type = typeOfDeclared(declared);
  // A type made by a user, such as an enum, may not exist in the sink's database.
  const native = dataTypeID < FIRST_USER_OID ? { engine: ENGINE, type: declared } : undefined;
  return { name, declared, type, native, decode: (text) => parseCell(type as ColumnType, text as string) };
}

function fieldDescriber(pool: pg.Pool): (fields: pg.FieldDef[]) => Promise<Field[]> {
  const names = new Map<string, string>();
  const keyOf = ({ dataTypeID, dataTypeModifier }: pg.FieldDef): string => `${dataTypeID} ${dataTypeModifier}`;
  return async (fields) => {
    const unknown = fields.filter((field) => !names.has(keyOf(field)));
    if (unknown.length > 0) {
      const sql =
        "select oid || ' ' || mod as key, format_type(oid, mod) as name from unnest($1::oid[], $2::int[]) as t(oid, mod)";
      const values = [unknown.map((field) => field.dataTypeID), unknown.map((field) => field.dataTypeModifier)];
      for (const { key, name } of (await pool.query(sql, values).catch(rethrow)).rows) names.set(key, name);
    }
    return fields.map((field) => toField(field, names.get(keyOf(field)) as string));
  };
}

export async function postgresSource(settings: PostgresSettings): Promise<Source> {
  const pool = await openPool(settings);
  const describe = fieldDescriber(pool);

  async function open({ sql, parameters }: Statement, { isolation, signal }: Reading): Promise<Cursor> {
    const client = await pool.connect().catch(rethrow);
    const socket = client.connection.stream;
    let reading = true;
    const flow = {
      pause: () => socket.pause(),
      resume: () => reading && socket.resume(),
      cancel: () => abandon(client),
    };
    const stream = new RowStream(flow, signal);

    // The driver has no event for a result's columns, and a result without rows has them too.
    const query = Object.assign(
      new pg.Query({ text: sql, values: parameters, rowMode: "array", types: AS_TEXT } as pg.QueryConfig),
      {
        handleRowDescription: ({ fields }: { fields: pg.FieldDef[] }) => stream.describe(describe(fields)),
        handleDataRow: ({ fields }: { fields: unknown[] }) => stream.add(fields),
      },
    );
    const fail = (error: unknown): void => stream.fail(translate(error));
    query.on("error", fail);
    query.on("end", () => {
      reading = false;
      socket.resume();
      client.query("commit").then(() => stream.end() && client.release(), fail);
    });
    client
      .query(`begin${isolation ? ` isolation level ${ISOLATION[isolation]}` : ""}; ${TEXT_FORMS}`)
      .then(() => client.query(query), fail);
    return stream.cursor;
  }

  const reader: Reader = {
    quote: doubleQuote,
    placeholder,
    tableReference,
    selectFirst: (columns, rest) => `select ${columns} ${rest} limit 1`,
    clock: "clock_timestamp()",
    ordered: ({ name }) => doubleQuote(name),
    // A parameter takes the column's own type, in which a start value below an integer's range would not fit.
    bound: ({ type }, watermark, bind) => (type.kind === "integer" ? `${bind(watermark)}::bigint` : bind(watermark)),
    open,
    close: () => pool.end(),
  };
  return new SqlSource(reader, settings.timeZone);
}

import Sqlite from "better-sqlite3";
import { postgres, sqlite, sqlserver } from "../support/engines";

// Tables are given and read as text. Each has a column `n`, which numbers its rows from 0.

export function quoted(name) {
  return `"${name.replaceAll('"', '""')}"`;
}

const bytesOf = (text) => Buffer.from(text.slice(2), "hex");
const hexOf = (bytes) => `0x${bytes.toString("hex").toUpperCase()}`;

function sqliteValue(form, text) {
  if (text === null) return null;
  if (form === "binary") return bytesOf(text);
  if (form === "boolean") return BigInt(text === "true");
  return form === "float64" ? Number(text) : text;
}

function sqlLiteral(db, { form, declared }, text) {
  if (db.engine === postgres) return db.text(form === "binary" && text ? `\\${text.slice(1)}` : text);
  if (form === "binary") return `cast(${text} as varbinary(max))`;
  const unambiguous = /datetime|instant/.test(form) && text ? text.replace(" ", "T") : text;
  // As text, since the rows of one VALUES list must agree on a type, and a narrower one would round.
  return form === "text" || !form ? db.text(text) : `cast(${db.text(unambiguous)} as ${declared})`;
}

/** Creates a table from columns of `{ name, declared, form, values }`. */
export async function createTable(db, table, columns) {
  const definitions = columns.map(({ name, declared }) => `${quoted(name)} ${declared.replace("$schema", db.schema)}`);
  await db.run(`create table ${db.table(table)} (n int, ${definitions.join(", ")})`);
  const rows = [...columns[0].values.keys()];
  if (db.engine !== sqlite) {
    const tuple = (n) => `(${n}, ${columns.map((column) => sqlLiteral(db, column, column.values[n])).join(", ")})`;
    return db.run(rows.map((n) => `insert into ${db.table(table)} values ${tuple(n)}`).join(";\n"));
  }
  // Bound, because SQLite's own reading of a float literal can miss by a bit.
  const file = new Sqlite(db.settings.path);
  const insert = file.prepare(`insert into ${db.table(table)} values (?${", ?".repeat(columns.length)})`);
  file.transaction(() => {
    for (const n of rows) insert.run(n, ...columns.map(({ form, values }) => sqliteValue(form, values[n])));
  })();
  file.close();
}

const READERS = new Map([
  [
    sqlite,
    {
      columns: (_, table) => `select name, lower(type) as type from pragma_table_xinfo('${table}')`,
      cast: (column, type) =>
        `case typeof(${column}) when 'blob' then '0x' || hex(${column})
          when 'real' then ${type === "real" ? column : `format('%.15g', ${column})`} else cast(${column} as text) end`,
    },
  ],
  [
    postgres,
    {
      prepare: "set intervalstyle = 'iso_8601'",
      columns: (db, table) => `select attname as name, format_type(atttypid, atttypmod) as type
        from pg_attribute where attrelid = '${db.table(table)}'::regclass and attnum > 0 order by attnum`,
      // Unlike a cast to text, format keeps the padding of a character(n).
      cast: (column, type) =>
        type === "bytea"
          ? `'0x' || upper(encode(${column}, 'hex'))`
          : `case when ${column} is not null then format('%s', ${column}) end`,
    },
  ],
  [
    sqlserver,
    {
      columns: (db, table) => `select column_name as name, data_type as type from information_schema.columns
        where table_schema = '${db.schema}' and table_name = '${table}' order by ordinal_position`,
      cast(column, type) {
        if (/^date|datetime|^time$/.test(type)) return `convert(varchar(40), ${column}, 121)`;
        if (/money/.test(type)) return `cast(cast(${column} as decimal(19,4)) as varchar(50))`;
        if (/decimal|numeric|int|bit/.test(type)) return `cast(${column} as varchar(50))`;
        // The driver hands over floats, text and bytes as they are.
        return type === "uniqueidentifier" ? `lower(cast(${column} as varchar(36)))` : column;
      },
    },
  ],
]);

function asText(value) {
  if (Buffer.isBuffer(value)) return hexOf(value);
  if (Object.is(value, -0)) return "-0";
  return value === null ? null : String(value);
}

/** `{ name: { type, values } }`, from rows whose columns are named v0, v1… */
export function byColumn(columns, rows) {
  return Object.fromEntries(
    columns.map(({ name, type }, index) => [name, { type, values: rows.map((row) => asText(row[`v${index}`])) }]),
  );
}

export async function readTable(db, table) {
  const reader = READERS.get(db.engine);
  if (reader.prepare) await db.run(reader.prepare);
  const columns = await db.query(reader.columns(db, table));
  const casts = columns.map(({ name, type }, index) => `${reader.cast(quoted(name), type)} as v${index}`);
  return byColumn(columns, await db.query(`select ${casts.join(", ")} from ${db.table(table)} order by n`));
}

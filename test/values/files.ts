import { askDuckDb } from "../support/duckdb";
import { byColumn } from "./tables";

function cast(column, type) {
  if (type === "BLOB") return `'0x' || hex(${column})`;
  if (type === "TIMESTAMP WITH TIME ZONE") return `make_timestamp(epoch_us(${column}))::varchar || '+00:00'`;
  return `${column}::varchar`;
}

/** The names are the file's own, since DuckDB renames `ID` beside `Id`. */
export function parquetColumns(bytes) {
  return askDuckDb(
    bytes,
    `select name, column_type as type from (select name from parquet_schema($file) where type is not null)
      positional join (describe select * from read_parquet($file))`,
  );
}

/** DuckDB's client drops a U+FEFF at the start of a string, so each text comes behind another character. */
async function readColumns(bytes, columns, from) {
  const casts = columns.map(({ type }, index) => `'>' || ${cast(`#${index + 1}`, type)} as v${index}`);
  const rows = await askDuckDb(bytes, `select ${casts.join(", ")} from ${from} order by n::int`);
  for (const row of rows) for (const name in row) row[name] = row[name]?.slice(1) ?? null;
  return byColumn(columns, rows);
}

export async function readParquet(bytes) {
  return readColumns(bytes, await parquetColumns(bytes), "read_parquet($file)");
}

const CSV = `read_csv($file, header = true, all_varchar = true, allow_quoted_nulls = false, delim = ',', quote = '"', escape = '"', new_line = '\\r\\n')`;

export async function readCsv(bytes) {
  return readColumns(bytes, await askDuckDb(bytes, `select column_name as name from (describe from ${CSV})`), CSV);
}

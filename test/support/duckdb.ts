import fs from "node:fs";
import path from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { literal, scratchFolder } from "./engines";

/** Runs SQL over a file's bytes in DuckDB, a reader that shares no code with the writers. `$file` is the file. */
export async function askDuckDb(bytes, sql) {
  const file = path.join(scratchFolder(), "file");
  fs.writeFileSync(file, bytes);
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false", threads: "1" });
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(sql.replaceAll("$file", literal(file)))).getRowObjectsJson();
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

const CSV = `read_csv($file, header = true, all_varchar = true, allow_quoted_nulls = false, delim = ',', quote = '"', escape = '"', max_line_size = 8000000)`;

/** A file's rows, as objects. From CSV every value is text or null. */
export function readFile(name, bytes) {
  return askDuckDb(bytes, `select * from ${/\.(csv|txt)$/i.test(name) ? CSV : "read_parquet($file)"}`);
}

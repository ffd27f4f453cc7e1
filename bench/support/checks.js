const { DuckDBInstance } = require("@duckdb/node-api");
const { columnsOn, selectRows } = require("../data/columns");

// Each column in the source's type: a peer may write a decimal as a float, or a UUID in capitals.
const TYPED_COLUMNS = columnsOn("duckdb").map(({ name, type }) => `cast(${name} as ${type})`);

const expectations = new Map();

function expectSame(found, expected) {
  if (found !== expected) throw new Error(`the output has ${found}, but the source has ${expected}`);
}

/** The same for queries that give the same rows, in any order. */
async function checksum(query, columns) {
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  try {
    const [[count, sum]] = (
      await connection.runAndReadAll(`select count(*), sum(hash(${columns})) from (${query})`)
    ).getRows();
    return `${count} rows, checksum ${sum}`;
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** Fails unless the Parquet files that match a pattern hold just what the query gives. */
async function expectFiles(pattern, query, columns) {
  if (!expectations.has(query)) expectations.set(query, await checksum(query, columns));
  const files = `from read_parquet('${pattern.replaceAll("'", "''")}')`;
  expectSame(await checksum(files, columns), expectations.get(query));
}

/** Fails unless they hold the rows numbered from `first` to `last`, so many `times` each. */
function expectRows(pattern, { first = 1, last, times = 1 }) {
  return expectFiles(
    pattern,
    `select made.* from (${selectRows("duckdb", first, last)}) as made, range(${times})`,
    TYPED_COLUMNS,
  );
}

module.exports = { expectFiles, expectRows, expectSame };

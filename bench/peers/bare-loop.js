// Copies small tables with Tidemark's own reader and writer, as many at once and as durably (each file is flushed,
// renamed, and its folder flushed), but with no control table, ledger or orchestration.
const fs = require("node:fs");
const { postgres } = require("../../dist/connectors/postgres");
const { folder } = require("../../dist/connectors/folder");

const AT_ONCE = 20;

async function main({ connection, lake, container, tables }) {
  const surroundings = { folder: lake, leaseSeconds: 60 };
  const source = await postgres.source(connection, surroundings);
  const sink = await folder.sink({ type: "folder", path: lake }, surroundings);

  async function work() {
    const { signal } = new AbortController();
    while (tables.length > 0) {
      const relation = tables.pop();
      const target = { container, defaultName: relation.table, format: "parquet" };
      const output = sink.plan({ target, staging: { owner: relation.table, fence: 1 }, sequence: 1 });
      const { part } = await source.read({ relation, signal }, { warn() {} }, (rows) =>
        sink.stage(output, rows, signal),
      );
      await sink.publish((await sink.prepare(output, part)).publication, signal);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  await Promise.all([source.close(), sink.close()]);
}

main(JSON.parse(fs.readFileSync(process.argv[2], "utf8")));

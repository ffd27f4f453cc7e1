const { expectRows } = require("../support/checks");
const { figure } = require("../support/report");
const { forcedCopy, objectRow } = require("../support/site");
const { takeTurns } = require("../support/turns");

/** What dividing a table costs in one process, joining its parts into one file included. */
async function measure(bench) {
  const postgres = await bench.server("postgres");
  const rows = bench.scaled(5_000_000);
  const source = await postgres.rows(rows);
  const index = `${source.table}_by_id`;
  await postgres.query(`create index if not exists ${index} on ${source.schema}.${source.table} (id)`);
  bench.afterwards(() => postgres.query(`drop index if exists ${source.schema}.${index}`));

  async function contender(cells) {
    const copy = await forcedCopy(bench, { source: postgres.connection, rows: [objectRow(source, cells)] }, rows);
    return { ...copy, check: () => expectRows(copy.site.files, { last: rows }) };
  }
  const { turns, medians } = await takeTurns(bench.repeat, {
    "in parts": await contender({ CopySourceSettings: { partitionOption: "DynamicRange", partitionColumnName: "id" } }),
    "as one": await contender(),
  });
  return { turns, figures: [figure("time in parts against as one", medians[0].seconds / medians[1].seconds, "x")] };
}

module.exports = { parts: { needs: ["postgres"], measure } };

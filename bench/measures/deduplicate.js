const { selectRows } = require("../data/columns");
const { expectRows } = require("../support/checks");
const { figure } = require("../support/report");
const { forcedCopy, objectRow } = require("../support/site");
const { takeTurns } = require("../support/turns");

const OVERLAP_ROWS = 1_000_000;
const NEW_ROWS = 100;

/** A delta whose lookback takes in the whole table. */
function deltaRow(source, deduplicate) {
  return objectRow(source, {
    DataLoadingBehaviorSettings: {
      dataLoadingBehavior: "DeltaLoad",
      watermarkColumnName: "updated",
      watermarkColumnStartValue: "2023-01-01T00:00:00",
      tidemark: { waterMarkIncrement: -100, deduplicate },
    },
  });
}

/** Before each turn a few rows arrive. Both contenders read all the rows, and one of them sends only those few. */
async function measure(bench) {
  const postgres = await bench.server("postgres");
  const source = { schema: await postgres.scratchSchema(bench, "source"), table: "growing" };
  const table = `${source.schema}.${source.table}`;
  let rows = bench.scaled(OVERLAP_ROWS);
  const kept = await postgres.rows(rows);
  await postgres.query(
    `create table ${table} as table ${kept.schema}.${kept.table}; create index on ${table} (updated)`,
  );
  await postgres.query(`vacuum (freeze, analyze) ${table}`);

  const start = (deduplicate) =>
    forcedCopy(bench, { source: postgres.connection, rows: [deltaRow(source, deduplicate)] }, rows);
  const [sifting, plain] = [await start(true), await start(false)];
  await sifting.run();
  await plain.run();

  const { turns, medians } = await takeTurns(bench.repeat, {
    deduplicate: {
      async before() {
        sifting.before();
        await postgres.query(`insert into ${table} ${selectRows("postgres", rows + 1, rows + NEW_ROWS)}`);
        rows += NEW_ROWS;
      },
      run: () => sifting.site.run({ rows: NEW_ROWS }, "--force"),
      check: () => expectRows(sifting.site.files, { first: rows - NEW_ROWS + 1, last: rows }),
    },
    "plain copy": {
      before: plain.before,
      run: () => plain.site.run({ rows }, "--force"),
      check: () => expectRows(plain.site.files, { last: rows }),
    },
  });
  const ratio = medians[0].seconds / medians[1].seconds;
  return { turns, figures: [figure("time against the plain copy", ratio, "x", { atMost: 2 })] };
}

module.exports = { deduplicate: { needs: ["postgres"], measure } };

const { largeValue } = require("../data/postgres");
const { expectFiles, expectRows } = require("../support/checks");
const { figure } = require("../support/report");
const { CONTAINER, forcedCopy, objectRow } = require("../support/site");
const { startSlowLake } = require("../support/slow-lake");
const { takeTurns } = require("../support/turns");

/** Well below the rate at which Parquet is encoded. */
const SLOW_BYTES_PER_SECOND = 20 * 2 ** 20;
/** Together they are larger than the limit. */
const LARGE_VALUES = 30;
const COPIES_AT_ONCE = 20;
/** How far apart two peaks may be, and still count as the same. */
const SAME = 1.1;

async function toFolder(bench, sources, rows, check) {
  const { connection } = await bench.server("postgres");
  const objects = sources.map((source, index) =>
    objectRow(source, { SinkObjectSettings: { container: CONTAINER, fileName: `${index}.parquet` } }),
  );
  const copy = await forcedCopy(bench, { source: connection, rows: objects }, rows);
  return { ...copy, check: () => check(copy.site.files) };
}

async function toSlowLake(bench, source, rows) {
  const { connection } = await bench.server("postgres");
  const lake = await startSlowLake(bench, SLOW_BYTES_PER_SECOND);
  const { run } = await forcedCopy(
    bench,
    { source: connection, sink: lake.connection, rows: [objectRow(source)] },
    rows,
  );
  async function check() {
    const file = bench.path("downloaded.parquet");
    await lake.download(`${source.table}.parquet`, file);
    await expectRows(file, { last: rows });
  }
  return { run, check };
}

async function oneCopy(bench) {
  const postgres = await bench.server("postgres");
  const [few, half, values] = [1_000_000, 5_000_000, LARGE_VALUES].map((count) => bench.scaled(count));
  const largeValues = `select n as id, ${largeValue("n")} as body from generate_series(1, ${values}) as numbers(n)`;
  const contenders = {
    [`${few} rows`]: await toFolder(bench, [await postgres.rows(few)], few, (files) =>
      expectRows(files, { last: few }),
    ),
    [`${2 * half} rows`]: await toFolder(bench, [await postgres.rowsTwice(half)], 2 * half, (files) =>
      expectRows(files, { last: half, times: 2 }),
    ),
    "a slow sink": await toSlowLake(bench, await postgres.rows(half), half),
    "20 MB values": await toFolder(bench, [await postgres.largeValues(values)], values, (files) =>
      expectFiles(files, largeValues, ["cast(id as int)", "body"]),
    ),
  };
  const { turns, medians } = await takeTurns(bench.repeat, contenders);
  const names = Object.keys(contenders);
  const figures = [
    ...names.map((name, index) => figure(`peak with ${name}`, medians[index].peakMb, " MB", { atMost: 512 })),
    figure(`peak with ${names[1]} against ${names[0]}`, medians[1].peakMb / medians[0].peakMb, "x", { atMost: SAME }),
  ];
  return { turns, figures };
}

async function manyCopies(bench) {
  const rows = bench.scaled(500_000);
  const source = await (await bench.server("postgres")).rows(rows);
  const name = `${COPIES_AT_ONCE} copies of ${rows} rows at once`;
  const { turns, medians } = await takeTurns(bench.repeat, {
    [name]: await toFolder(bench, Array(COPIES_AT_ONCE).fill(source), COPIES_AT_ONCE * rows, (files) =>
      expectRows(files, { last: rows, times: COPIES_AT_ONCE }),
    ),
  });
  return { turns, figures: [figure(`peak with ${name}`, medians[0].peakMb, " MB", { atMost: 1_536 })] };
}

module.exports = {
  memory: { needs: ["postgres"], measure: oneCopy },
  "memory-20": { needs: ["postgres"], measure: manyCopies },
};

const { columnsOn, selectRows } = require("../data/columns");
const { expectSame } = require("../support/checks");
const { PROGRAMS } = require("../support/parts");
const { figure } = require("../support/report");
const { forcedCopy, objectRow } = require("../support/site");
const { takeTurns } = require("../support/turns");

const PIPE = `"$0" -X -c "copy $2 to stdout (format binary)" "$1" | "$0" -X -c "copy $3 from stdin (format binary)" "$1"`;

/** Babelfish 4.3 drops up to this many rows from the end of what freebcp sends, so its file has so many more. */
const PADDING_ROWS = 1_000;

const qualified = ({ schema, table }) => `${schema}.${table}`;

/** Tidemark reads from PostgreSQL. Each contender fills a table that exists, is empty and has no index. */
async function intoTable(bench, server, rows, peerName, loadAsPeer) {
  const postgres = await bench.server("postgres");
  const target = { schema: await server.scratchSchema(bench, "sink"), table: "loaded" };
  const expected = await server.checksum(await server.rows(rows));
  const options = {
    source: postgres.connection,
    sink: { ...server.connection, stagingSchema: target.schema },
    rows: [objectRow(await postgres.rows(rows), { SinkObjectSettings: target })],
  };
  const load = {
    before: () => server.emptyTable(target),
    check: async () => expectSame(await server.checksum(target), expected),
  };
  const { turns, medians } = await takeTurns(bench.repeat, {
    Tidemark: { ...load, run: (await forcedCopy(bench, options, rows)).run },
    [peerName]: { ...load, run: () => loadAsPeer(target) },
  });
  const [tidemark, peer] = medians;
  const figures = [
    figure(`rows/s against ${peerName}`, peer.seconds / tidemark.seconds, "x", { atLeast: 0.7 }),
    figure(`rate at ${rows} rows`, rows / tidemark.seconds, " rows/s"),
    figure("peak memory", tidemark.peakMb, " MB", { atMost: 512 }),
  ];
  return { turns, figures };
}

async function intoPostgres(bench) {
  const server = await bench.server("postgres");
  const rows = bench.scaled(5_000_000);
  const source = await server.rows(rows);
  return intoTable(bench, server, rows, "COPY piped to COPY", (target) =>
    bench.time("sh", "-c", PIPE, PROGRAMS.psql, server.url, qualified(source), qualified(target)),
  );
}

async function intoSqlServer(bench) {
  const server = await bench.server("sqlserver");
  const rows = bench.scaled(1_000_000);
  const file = bench.path("rows.txt");
  // Not by `freebcp out`, which cuts times to milliseconds.
  const cells = columnsOn("postgres").map(({ name, type }) => (type === "boolean" ? `cast(${name} as int)` : name));
  const postgres = await bench.server("postgres");
  const padding = selectRows("postgres", rows + 1, rows + PADDING_ROWS);
  const padded = `table ${qualified(await postgres.rows(rows))} union all ${padding}`;
  const copy = `copy (select ${cells} from (${padded}) as padded order by id) to stdout (null '')`;
  await bench.time(PROGRAMS.psql, "-X", "-c", copy, "-o", file, postgres.url);
  // In one batch and under a table lock, which is its fastest way.
  const options = ["-b", `${2 * (rows + PADDING_ROWS)}`, "-h", "TABLOCK"];
  return intoTable(bench, server, rows, "freebcp in", async (target) => {
    const figures = await bench.time(PROGRAMS.freebcp, ...server.bcpArguments(target, "in", file), ...options);
    await server.query(`delete from ${qualified(target)} where id > ${rows}`);
    return figures;
  });
}

module.exports = {
  "postgres-table": { needs: ["postgres", "psql"], measure: intoPostgres },
  "sqlserver-table": { needs: ["postgres", "sqlserver", "psql", "freebcp"], measure: intoSqlServer },
};

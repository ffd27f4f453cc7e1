const fs = require("node:fs");
const { availableParallelism } = require("node:os");
const path = require("node:path");
const { expectRows } = require("../support/checks");
const { findPart, PROGRAMS } = require("../support/parts");
const { figure } = require("../support/report");
const { forcedCopy, objectRow } = require("../support/site");
const { takeTurns } = require("../support/turns");

const ROWS = 5_000_000;
const TRIAL_ROWS = 1_000_000;
const PEER = path.join(__dirname, "../peers/connectorx_to_parquet.py");

async function connectorX(bench, server, rows, partitions) {
  const { schema, table } = await server.rows(rows);
  const file = bench.path("peer.parquet");
  return {
    before: () => fs.rmSync(file, { force: true }),
    run: () => bench.time(PROGRAMS.python, PEER, server.url, `${schema}.${table}`, `${rows}`, file, `${partitions}`),
    check: () => expectRows(file, { last: rows }),
  };
}

/** Over how many connections the peer reads fastest on this machine, by a trial on a smaller table. */
async function bestPartitions(bench, server) {
  const cores = availableParallelism();
  const trials = [];
  for (const partitions of new Set([1, cores, 2 * cores])) {
    const peer = await connectorX(bench, server, bench.scaled(TRIAL_ROWS), partitions);
    trials.push({ partitions, ...(await peer.run()) });
  }
  return trials.sort((a, b) => a.seconds - b.seconds)[0].partitions;
}

/** It writes text, not Parquet: a mark of how fast the protocol can be read. */
function freebcpOut(bench, server, source, rows) {
  const file = bench.path("rows.txt");
  return {
    before: () => fs.rmSync(file, { force: true }),
    run: () => bench.time(PROGRAMS.freebcp, ...server.bcpArguments(source, "out", file)),
    async check() {
      let lines = 0;
      for await (const chunk of fs.createReadStream(file)) {
        for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
      }
      if (lines !== rows) throw new Error(`it wrote ${lines} of ${rows} rows`);
    },
  };
}

async function toParquet(bench, engine, atLeast) {
  const server = await bench.server(engine);
  const rows = bench.scaled(ROWS);
  const source = await server.rows(rows);
  const partitions = await bestPartitions(bench, server);
  const copy = await forcedCopy(bench, { source: server.connection, rows: [objectRow(source)] }, rows);
  const { turns, medians } = await takeTurns(bench.repeat, {
    Tidemark: { ...copy, check: () => expectRows(copy.site.files, { last: rows }) },
    [`ConnectorX, partition_num=${partitions}`]: await connectorX(bench, server, rows, partitions),
    ...(server.bcpArguments && findPart("freebcp") && { "freebcp out": freebcpOut(bench, server, source, rows) }),
  });
  const [tidemark, peer, freebcp] = medians;
  const figures = [
    figure("rows/s against ConnectorX", peer.seconds / tidemark.seconds, "x", { atLeast }),
    ...(freebcp ? [figure("rows/s against freebcp out", freebcp.seconds / tidemark.seconds, "x")] : []),
    figure(`rate at ${rows} rows`, rows / tidemark.seconds, " rows/s"),
    figure("peak memory", tidemark.peakMb, " MB", { atMost: 512 }),
  ];
  return { turns, figures };
}

module.exports = {
  "postgres-parquet": { needs: ["postgres", "connectorx"], measure: (bench) => toParquet(bench, "postgres", 1) },
  "sqlserver-parquet": { needs: ["sqlserver", "connectorx"], measure: (bench) => toParquet(bench, "sqlserver", 1.5) },
};

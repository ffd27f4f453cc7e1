const fs = require("node:fs");
const path = require("node:path");
const { expectRows } = require("../support/checks");
const { figure } = require("../support/report");
const { CONTAINER, objectRow, Site } = require("../support/site");
const { takeTurns } = require("../support/turns");

const BARE_LOOP = path.join(__dirname, "../peers/bare-loop.js");

function firstRun(bench, { connection }, { tables, rows }) {
  const site = new Site(bench, { source: connection, rows: tables.map((table) => objectRow(table)) });
  return {
    site,
    before: () => site.reset(),
    run: () => site.run({ rows }),
    check: () => expectRows(site.files, { last: rows }),
  };
}

function bareLoop(bench, { connection }, { tables, rows }) {
  const [lake, job] = [bench.path("bare"), bench.path("bare.json")];
  fs.writeFileSync(job, JSON.stringify({ connection, lake, container: CONTAINER, tables }));
  return {
    before: () => fs.rmSync(lake, { recursive: true, force: true }),
    run: () => bench.time(process.execPath, BARE_LOOP, job),
    check: () => expectRows(path.join(lake, CONTAINER, "*.parquet"), { last: rows }),
  };
}

async function measure(bench) {
  const postgres = await bench.server("postgres");
  const [few, many] = [bench.scaled(1_000), bench.scaled(10_000)];
  const all = await postgres.smallTables(many);
  const large = firstRun(bench, postgres, all);
  const { turns, medians } = await takeTurns(bench.repeat, {
    [`first run of ${few}`]: firstRun(bench, postgres, await postgres.smallTables(few)),
    [`first run of ${many}`]: large,
    [`rerun of ${many}`]: { run: () => large.site.run({ rows: 0, status: "skipped" }) },
    [`bare loop of ${many}`]: bareLoop(bench, postgres, all),
  });
  const [ofFew, ofMany, rerun, bare] = medians.map(({ seconds }) => seconds);
  const figures = [
    figure(`time per object at ${many} against ${few}`, ofMany / many / (ofFew / few), "x", { atMost: 1.3 }),
    figure("time against the bare loop", ofMany / bare, "x", { atMost: 2 }),
    figure("a rerun against the first run", (100 * rerun) / ofMany, "%", { atMost: 5 }),
    figure(`rate at ${many} objects`, many / ofMany, " objects/s"),
  ];
  return { turns, figures };
}

module.exports = { objects: { needs: ["postgres"], measure } };

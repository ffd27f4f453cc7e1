const { expectRows } = require("../support/checks");
const { FunctionsApp } = require("../support/functions-app");
const { figure } = require("../support/report");
const { objectRow, Site, SLOT, TRIGGER } = require("../support/site");
const { takeTurns } = require("../support/turns");

/** The clock runs from the request to the orchestration's end, on a host that has already copied one object. */
async function onRuntime(bench, count) {
  const postgres = await bench.server("postgres");
  const { tables, rows } = await postgres.smallTables(count);
  const site = new Site(bench, { source: postgres.connection, rows: tables.map((table) => objectRow(table)) });
  const app = new FunctionsApp(bench, site);
  bench.afterwards(() => app.stop());
  return {
    async before() {
      await site.reset();
      await app.start();
      await app.run({ TriggerName: TRIGGER, TargetTriggerTimestamp: "2024-05-31", Only: [1] });
      site.emptyLake();
    },
    async run() {
      const started = performance.now();
      await app.run({ TriggerName: TRIGGER, TargetTriggerTimestamp: SLOT });
      const figures = { seconds: (performance.now() - started) / 1_000, events: await app.longestHistory() };
      app.stop();
      return figures;
    },
    check: () => expectRows(site.files, { last: rows }),
  };
}

async function measure(bench) {
  const [few, many] = [bench.scaled(100), bench.scaled(1_000)];
  const { turns, medians } = await takeTurns(bench.repeat, {
    [`run of ${few}`]: await onRuntime(bench, few),
    [`run of ${many}`]: await onRuntime(bench, many),
  });
  const [ofFew, ofMany] = medians.map(({ seconds }) => seconds);
  const longest = Math.max(...Object.values(turns).flatMap((all) => all.map(({ events }) => events)));
  const figures = [
    figure(`time per object at ${many} against ${few}`, ofMany / many / (ofFew / few), "x", { atMost: 1.3 }),
    figure("longest history", longest, " events", { atMost: 2_000 }),
    figure(`rate at ${many} objects`, many / ofMany, " objects/s"),
  ];
  return { turns, figures };
}

module.exports = { durable: { needs: ["postgres", "functions"], measure } };

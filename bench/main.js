const fs = require("node:fs");
const { Argument, Command, InvalidArgumentError, Option } = require("commander");
const { Bench } = require("./support/bench");
const { describeMachine } = require("./support/machine");
const { missingParts } = require("./support/parts");
const { machineLines, resultLines, summaryLines } = require("./support/report");

const MEASURES = {
  ...require("./measures/start-up"),
  ...require("./measures/parquet"),
  ...require("./measures/tables"),
  ...require("./measures/parts"),
  ...require("./measures/deduplicate"),
  ...require("./measures/memory"),
  ...require("./measures/objects"),
  ...require("./measures/durable"),
};
const FEWEST_TURNS = 5;

function numberThatIs(isValid, expected) {
  return (text) => {
    if (!isValid(Number(text))) throw new InvalidArgumentError(`Give ${expected}.`);
    return Number(text);
  };
}

const program = new Command("npm run bench --")
  .description("Measures the built CLI beside its peers. See docs/performance.md.")
  .addArgument(new Argument("[measures...]", "only these").choices(Object.keys(MEASURES)))
  .option(
    "--scale <factor>",
    "multiplies the numbers of rows and objects",
    numberThatIs((factor) => factor > 0 && factor <= 100, "a number above 0 and up to 100, such as 0.02"),
    1,
  )
  .option(
    "--repeat <turns>",
    "how often each contender runs",
    numberThatIs((turns) => Number.isInteger(turns) && turns > 0, "a whole number above 0"),
    FEWEST_TURNS,
  )
  .addOption(
    new Option("--ledger <engine>", "where the control table is")
      .choices(["postgres", "sqlite"])
      .default(process.env.TEST_POSTGRES ? "postgres" : "sqlite"),
  )
  .option("--json <file>", "also write every turn's figures to this file")
  .option("--drop", "drop the data that runs have kept, and measure nothing")
  .parse();

function partsFor({ ledger }, name) {
  return [...MEASURES[name].needs, "time", ...(ledger === "postgres" ? ["postgres"] : [])];
}

async function take(bench, name) {
  const missing = missingParts(partsFor(bench, name));
  if (missing.length > 0) return { name, skipped: `needs ${missing.join("; ")}` };
  try {
    return { name, ...(await MEASURES[name].measure(bench)) };
  } catch (error) {
    process.exitCode = 1;
    return { name, failed: bench.interrupted ? "interrupted" : error.message };
  } finally {
    await bench.tidy();
  }
}

async function measureAll(bench, names, jsonFile) {
  const { scale, repeat, ledger } = bench;
  const counts = scale === 1 && repeat >= FEWEST_TURNS;
  const parts = names.flatMap((name) => partsFor(bench, name));
  const report = { scale, repeat, ledger, counts, machine: await describeMachine(bench, parts), results: [] };
  const save = () => jsonFile && fs.writeFileSync(jsonFile, `${JSON.stringify(report, null, 2)}\n`);
  save();
  console.log(machineLines(report).join("\n"));
  for (const name of names) {
    if (bench.interrupted) break;
    console.log(`\n${name}`);
    report.results.push(await take(bench, name));
    console.log(resultLines(report.results.at(-1)).join("\n"));
    save();
  }
  console.log(`\n${summaryLines(report).join("\n")}`);
}

async function main(names, { json, drop, ...options }) {
  const bench = new Bench(options);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => bench.interrupt());
  try {
    await (drop ? bench.dropData() : measureAll(bench, names.length > 0 ? names : Object.keys(MEASURES), json));
  } finally {
    await bench.close();
  }
}

main(program.args, program.opts()).catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});

// A process that runs a trigger from dist/, or without an order a backfill or a repair, parks its copies at the given points, and
// sends itself a signal. It prints a line of JSON when all are parked, and another if the run ends.
const { writeSync } = require("node:fs");
const { setImmediate } = require("node:timers/promises");
const { loadConfig } = require("../../dist/config/load");
const { Workspace } = require("../../dist/copy/workspace");
const { callerHere, runHere, runOpened } = require("../../dist/operations/run-here");
const { parkCopies } = require("./copy-steps");

const say = (message) => writeSync(1, `${JSON.stringify(message)}\n`);

async function runOther(workspace, backfill) {
  if (!backfill) return require("../../dist/operations/repair").repairObjects(workspace, {});
  const { orderBackfill, startBackfill } = require("../../dist/operations/backfill");
  const order = await orderBackfill(workspace, backfill, "cli backfill");
  return runOpened(workspace, await startBackfill(workspace, order, callerHere()), {});
}

async function main({ configFile, order, backfill, points, signal }) {
  const workspace = new Workspace(loadConfig(configFile, process.env));
  const { reached, open } = await parkCopies(workspace, points);
  reached.then(async (parked) => {
    // Lets a heartbeat's statement end, so that only the points decide which locks are held.
    await setImmediate();
    say({ parked });
    if (signal) process.kill(process.pid, signal);
    else await new Promise((resolve) => process.stdin.on("end", resolve).resume());
    open();
  });
  const running = order ? runHere(workspace, order) : runOther(workspace, backfill);
  say({ report: await running.catch((error) => ({ refused: error.message })) });
  await workspace.close();
}

main(JSON.parse(process.argv[2]));

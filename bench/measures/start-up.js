const { figure } = require("../support/report");
const { CLI } = require("../support/site");
const { timed } = require("../support/timed");
const { takeTurns } = require("../support/turns");

/** A turn takes a few hundredths of a second, so it is noisy and more of them cost nothing. */
const MORE_TURNS = 4;

/** Loading these would add the same long time to both contenders, and so flatter the ratio. */
const PLAIN = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, NODE_OPTIONS: undefined };

async function measure(bench) {
  async function help() {
    const { figures, stdout } = await timed(bench, process.execPath, [CLI, "--help"], PLAIN);
    if (!stdout.startsWith("Usage: tidemark")) throw new Error("it printed no help");
    return figures;
  }
  const { turns, medians } = await takeTurns(bench.repeat * MORE_TURNS, {
    "tidemark --help": { run: help },
    "node -e 0": { run: async () => (await timed(bench, process.execPath, ["-e", "0"], PLAIN)).figures },
  });
  const [tidemark, node] = medians;
  return { turns, figures: [figure("time against node -e 0", tidemark.seconds / node.seconds, "x", { atMost: 3 })] };
}

module.exports = { help: { needs: [], measure } };

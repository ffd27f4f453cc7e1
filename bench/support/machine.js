const { spawnSync } = require("node:child_process");
const os = require("node:os");
const { version } = require("../../package.json");
const { findPart } = require("./parts");

/** The hardware, and the versions of all that these measures use. */
async function describeMachine(bench, parts) {
  const commit = spawnSync("git", ["describe", "--always", "--dirty"], { cwd: __dirname, encoding: "utf8" }).stdout;
  const versions = [`Tidemark ${version} ${commit ?? ""}`.trim(), `Node ${process.versions.node}`];
  for (const part of [...new Set(parts)].filter(findPart)) {
    const isServer = part === "postgres" || part === "sqlserver";
    versions.push(isServer ? await (await bench.server(part)).version() : findPart(part));
  }
  return {
    processor: os.cpus()[0]?.model,
    cores: os.availableParallelism(),
    memoryGb: Math.round(os.totalmem() / 2 ** 30),
    system: `${os.type()} ${os.release()} ${os.arch()}`,
    load: os.loadavg()[0],
    versions: versions.filter((text) => typeof text === "string"),
  };
}

module.exports = { describeMachine };

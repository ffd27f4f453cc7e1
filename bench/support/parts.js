const { spawnSync } = require("node:child_process");

const { BENCH_PYTHON = "python3", BENCH_FREEBCP = "freebcp", BENCH_PSQL = "psql", BENCH_TIME = "time" } = process.env;
const PROGRAMS = { python: BENCH_PYTHON, freebcp: BENCH_FREEBCP, psql: BENCH_PSQL, time: BENCH_TIME };

const PEER_VERSIONS = `
import connectorx, pyarrow
print(f"ConnectorX {connectorx.__version__}, PyArrow {pyarrow.__version__}")`;

function output(program, ...args) {
  const { stdout, stderr } = spawnSync(program, args, { encoding: "utf8" });
  return `${stdout ?? ""}${stderr ?? ""}`;
}

const variable = (name) => ({ how: name, find: () => Boolean(process.env[name]) });

/** What a measure may need. `find` is falsy if the part is missing, and gives its version where it can tell. */
const PARTS = {
  postgres: variable("TEST_POSTGRES"),
  sqlserver: variable("TEST_SQLSERVER"),
  functions: variable("TEST_FUNCTIONS_HOST"),
  connectorx: {
    how: "python3 with connectorx and pyarrow, on PATH or as BENCH_PYTHON",
    find: () => /^ConnectorX \d.*/m.exec(output(PROGRAMS.python, "-c", PEER_VERSIONS))?.[0],
  },
  freebcp: {
    how: "freebcp, on PATH or as BENCH_FREEBCP",
    // It states its version only after five other arguments.
    find: () => /freebcp version .*/.exec(output(PROGRAMS.freebcp, "t", "in", "f", "-c", "-v", "-v"))?.[0],
  },
  psql: {
    how: "psql, on PATH or as BENCH_PSQL",
    find: () => /^psql \S+ \S+/.exec(output(PROGRAMS.psql, "--version"))?.[0],
  },
  time: { how: "GNU time, on PATH or as BENCH_TIME", find: () => /GNU/.test(output(PROGRAMS.time, "--version")) },
};

const found = new Map();

function findPart(name) {
  if (!found.has(name)) found.set(name, PARTS[name].find());
  return found.get(name);
}

/** How to supply each of these parts that is missing. */
function missingParts(names) {
  return [...new Set(names)].filter((name) => !findPart(name)).map((name) => PARTS[name].how);
}

module.exports = { PROGRAMS, findPart, missingParts };

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { PROGRAMS } = require("./parts");

/** Runs a program to its end. The system gives its CPU time and its peak resident memory, threads included. */
async function timed(bench, program, args, env = process.env) {
  const [usage, stdout, stderr] = ["usage", "stdout", "stderr"].map((name) => bench.path(name));
  // To files, so that this process takes no core from the one that it measures.
  const logs = [stdout, stderr].map((file) => fs.openSync(file, "w"));
  bench.signal.throwIfAborted();
  const started = performance.now();
  const child = spawn(PROGRAMS.time, ["--format=%U %S %M", `--output=${usage}`, program, ...args], {
    env,
    stdio: ["ignore", ...logs],
    // A group of its own, so that an interruption reaches a whole pipeline.
    detached: true,
  });
  const stop = () => process.kill(-child.pid, "SIGKILL");
  bench.signal.addEventListener("abort", stop);
  const [code] = await once(child, "exit").finally(() => bench.signal.removeEventListener("abort", stop));
  const seconds = (performance.now() - started) / 1_000;
  for (const log of logs) fs.closeSync(log);

  const read = (file) => fs.readFileSync(file, "utf8");
  if (code !== 0) throw new Error(`exit ${code}\n${read(stderr).slice(-1_000)}${read(stdout).slice(-1_000)}`);
  const [user, system, peakKb] = read(usage).split(" ").map(Number);
  return { figures: { seconds, cpuSeconds: user + system, peakMb: peakKb / 1_024 }, stdout: read(stdout) };
}

module.exports = { timed };

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { afterTest } from "../support/cleanup";

/** Windows has no SIGSTOP, and reports no signal for a killed process. */
export const withSignals = process.platform === "win32" ? test.skip : test;

const HALTING_RUN = require.resolve("../support/halting-run.js");

export function slotOf(day) {
  return `2024-06-${String(day).padStart(2, "0")} 00:00:00`;
}

/**
 * Runs a day's slot, or without a day a backfill or a repair, in a real process, and returns once its copies stand at `points`. The process then sends itself
 * `signal`. Without one it waits for `resume`.
 */
export async function haltRun(site, { day, points, signal, triggerName = "Daily", backfill }) {
  const order = day && { triggerName, slot: slotOf(day), startedBy: "cli run" };
  const request = JSON.stringify({ configFile: site.configFile, order, backfill, points, signal });
  const child = spawn(process.execPath, [HALTING_RUN, request], { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(child, "close");
  afterTest(() => child.kill("SIGKILL") && closed);
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value ?? '"The process said nothing more."');
  expect(await next()).toEqual({ parked: points });
  return {
    child,
    closed,
    /** Returns the run's report. */
    async resume() {
      if (signal) child.kill("SIGCONT");
      else child.stdin.end();
      const { report } = await next();
      expect(await closed).toEqual([0, null]);
      return report;
    },
  };
}

export async function killRun(site, day, points, backfill) {
  const { closed } = await haltRun(site, { day, points, backfill, signal: "SIGKILL" });
  expect(await closed).toEqual([null, "SIGKILL"]);
}

import { spawn } from "node:child_process";
import path from "node:path";
import { afterTest } from "./cleanup";

export const PROJECT_ROOT = path.join(__dirname, "../..");

/** Starts the built CLI. `ended` gives its exit code and output, and `json` if stdout is a JSON document. */
export function startCli(args, { cwd, env, nodeArguments = [] } = {}) {
  const child = spawn(process.execPath, [...nodeArguments, path.join(PROJECT_ROOT, "dist/cli/main.js"), ...args], {
    cwd,
    // Under `npx jest`, the commands that it suggests would start with npx.
    env: { ...process.env, npm_command: "", ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  const ended = new Promise((resolve) => {
    child.on("close", (code, signal) => {
      resolve({ code, signal, ...output, json: output.stdout.startsWith("{") ? JSON.parse(output.stdout) : undefined });
    });
  });
  afterTest(() => child.kill("SIGKILL") && ended);
  return { child, output, ended };
}

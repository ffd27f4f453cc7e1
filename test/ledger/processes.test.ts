import { spawn } from "node:child_process";
import { once } from "node:events";
import { hostname } from "node:os";
import { hasDied, THIS_PROCESS } from "../../src/ledger/processes";
import { afterTest } from "../support/cleanup";
import { until } from "../support/waiting";

const onLinux = process.platform === "linux" ? test : test.skip;

test("this process is alive, and one of another machine is never known to be dead", () => {
  expect([hasDied(THIS_PROCESS), hasDied("999999999.1@elsewhere"), hasDied(`999999999.1@${hostname()}`)]).toEqual([
    false,
    false,
    true,
  ]);
});

onLinux("an earlier process that had this one's id is dead", () => {
  expect(hasDied(THIS_PROCESS.replace(/\.\d+@/, ".1@"))).toBe(true);
});

onLinux("a killed process is dead before its parent has asked", async () => {
  // `exec` makes the parent a program that never waits.
  const parent = spawn("sh", ["-c", "sleep 60 & echo $!; exec sleep 60"]);
  afterTest(() => parent.kill("SIGKILL"));
  const pid = Number(await once(parent.stdout, "data"));
  const holder = `${pid}.@${hostname()}`;
  expect(hasDied(holder)).toBe(false);
  process.kill(pid, "SIGKILL");
  await until(() => hasDied(holder));
});

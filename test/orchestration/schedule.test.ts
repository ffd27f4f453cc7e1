import fs from "node:fs";
import path from "node:path";
import { loadConfig } from "../../src/config/load";
import { findRuns } from "../../src/operations/history";
import { runHere } from "../../src/operations/run-here";
import { scheduledRuns } from "../../src/operations/schedule";
import { sqlite } from "../support/engines";
import { createScenarioSite, createSite } from "../support/site";

async function configWith(triggers, options) {
  return loadConfig((await createSite(sqlite, { triggers, ...options })).configFile, {});
}

function tick(config, due, now = due) {
  return scheduledRuns(config, due && new Date(due), new Date(now));
}

/** What each tick from `from` to `to` starts. */
function everyTick(config, from, to) {
  const starts = [];
  for (let at = Date.parse(from); at <= Date.parse(to); at += 60_000) {
    const time = new Date(at).toISOString().slice(11, 16);
    starts.push(...tick(config, at).map(({ order, token }) => ({ time, slot: order.slot, token })));
  }
  return starts;
}

const AT_THREE = { Daily: { schedule: "0 0 3 * * *" } };

test("only the tick of an occurrence starts it", async () => {
  const starts = everyTick(await configWith(AT_THREE), "2024-06-01T02:00Z", "2024-06-01T04:00Z");
  expect(starts).toMatchObject([{ time: "03:00", slot: "2024-06-01 00:00:00" }]);
});

test("an occurrence between two ticks starts at the later one", async () => {
  const config = await configWith({ Daily: { schedule: "30 59 23 * * *" } });
  const starts = everyTick(config, "2024-06-01T23:58Z", "2024-06-02T00:02Z");
  expect(starts).toMatchObject([{ time: "00:00", slot: "2024-06-01 00:00:00" }]);
});

test("a tick that fires a moment early starts its own occurrence, not yesterday's", async () => {
  const config = await configWith(AT_THREE);
  const early = tick(config, "2024-06-02T03:00:00Z", "2024-06-02T02:59:59.900Z");
  expect(early).toMatchObject([{ order: { slot: "2024-06-02 00:00:00", missedSlots: [] } }]);
  expect(early).toEqual(tick(config, "2024-06-02T03:00:00Z"));
  expect(tick(config, "2024-06-02T02:59:00Z", "2024-06-02T02:58:59.900Z")).toEqual([]);
});

test("the first tick of a new app does not run what was due before it existed", async () => {
  expect(tick(await configWith(AT_THREE), "2024-06-01T09:00:00Z", "2024-06-01T09:00:00.020Z")).toEqual([]);
});

test.each([
  ["no status", undefined],
  ["a tick still to come", "2024-06-02T09:01:00Z"],
])("Test/Run in the portal, with %s, starts the latest occurrence under the timer's own id", async (_, due) => {
  const config = await configWith(AT_THREE);
  expect(tick(config, due, "2024-06-02T09:00:20Z")).toEqual(tick(config, "2024-06-02T03:00:00Z"));
  expect(tick(config, due, "2024-06-02T09:00:20Z")).toHaveLength(1);
});

test("a trigger that is disabled or has no schedule never starts", async () => {
  const config = await configWith({ Daily: { schedule: "0 0 3 * * *", enabled: false }, Manual: {} });
  expect(tick(config, "2024-06-01T03:00:00Z")).toEqual([]);
  expect(tick(config, undefined, "2024-06-01T09:00:00Z")).toEqual([]);
});

test("two firings in one slot are two starts of one run", async () => {
  const config = await configWith({ Daily: { schedule: "0 3,4 * * *", slot: "1d" } });
  const [first, second] = everyTick(config, "2024-06-01T03:00Z", "2024-06-01T04:00Z");
  expect(second.slot).toBe(first.slot);
  expect(second.token).not.toBe(first.token);
});

test("after downtime the newest slot runs, and the ledger records the others as missed", async () => {
  const site = await createScenarioSite(sqlite, { triggers: AT_THREE });
  const workspace = site.workspace();
  await runHere(workspace, tick(workspace.config, "2024-06-01T03:00:00Z")[0].order);
  const starts = tick(workspace.config, "2024-06-01T03:01:00Z", "2024-06-04T10:17:42Z");
  expect(starts).toHaveLength(1);
  await runHere(workspace, starts[0].order);
  expect((await findRuns(workspace, { limit: 10 })).map((run) => [run.targetTriggerTimestamp, run.status])).toEqual([
    ["2024-06-04 00:00:00", "succeeded"],
    ["2024-06-03 00:00:00", "missed"],
    ["2024-06-02 00:00:00", "missed"],
    ["2024-06-01 00:00:00", "succeeded"],
  ]);
});

test("downtime that held no occurrence starts nothing", async () => {
  expect(tick(await configWith(AT_THREE), "2024-06-01T03:01:00Z", "2024-06-02T02:59:30Z")).toEqual([]);
});

test("a time that the spring change skips starts once, when the clock jumps past it", async () => {
  const config = await configWith({ Daily: { schedule: "30 2 * * *", timeZone: "America/New_York" } });
  const starts = everyTick(config, "2024-03-10T06:00Z", "2024-03-10T09:00Z");
  expect(starts).toMatchObject([{ time: "07:00", slot: "2024-03-10 00:00:00" }]);
});

test("a time that the autumn change repeats is one occurrence, with one instance id", async () => {
  const config = await configWith({ Daily: { schedule: "30 1 * * *", timeZone: "America/New_York" } });
  const starts = everyTick(config, "2024-11-03T05:00Z", "2024-11-03T08:00Z");
  expect(starts[0]).toMatchObject({ time: "05:30", slot: "2024-11-03 00:00:00" });
  expect(new Set(starts.map(({ token }) => token)).size).toBe(1);
});

test("what is due is decided without the control database", async () => {
  const config = await configWith(AT_THREE, { connections: { meta: { type: "sqlite", path: "absent.db" } } });
  expect(everyTick(config, "2024-06-01T02:58Z", "2024-06-01T03:02Z")).toHaveLength(1);
  expect(fs.readdirSync(path.dirname(config.file))).toEqual(["tidemark.yaml"]);
});

import { orderBackfill, startBackfill } from "../../src/operations/backfill";
import { callerHere, runOpened } from "../../src/operations/run-here";
import { verifyObjects } from "../../src/operations/verify";
import { createSite, delta } from "../support/site";

export const START = "2024-06-01T12:00:00";

/** Object 1 begins at START, so that a run copies B and C. Below lie A, and one row in each of three earlier months. */
export async function createLateSite(engine, { cells, tidemark, ...options } = {}) {
  const site = await createSite(engine, options);
  await site.createTable("orders");
  await site.insert("orders", ["jan", "2024-01-15"], ["feb", "2024-02-15"], ["mar", "2024-03-03T10:00:00"]);
  await site.addObject("orders", {
    DataLoadingBehaviorSettings: delta("update_timestamp", START, tidemark),
    ...cells?.(site),
  });
  return site;
}

export async function backfill(site, from, to, { step, force, only = ["*"], observer = {} } = {}) {
  const workspace = site.shared();
  const given = (value) => ({ label: "given", value });
  const request = { only: given(only), from: given(from), to: given(to), step: given(step), force };
  const order = await orderBackfill(workspace, request, "cli backfill");
  return runOpened(workspace, await startBackfill(workspace, order, callerHere()), observer);
}

export async function verdict(site) {
  const [{ status, rows }] = (await verifyObjects(site.shared(), {})).objects;
  return [status, rows];
}

export async function sortedNames(site) {
  return (await site.names()).sort();
}

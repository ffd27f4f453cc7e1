import { copyObject } from "../../src/copy/copy-object";
import { openRun } from "../../src/orchestration/open-run";
import { afterTest } from "../support/cleanup";
import { describeOn, postgres, sqlite } from "../support/engines";
import { createScenarioSite, statuses } from "../support/site";
import { gate } from "../support/waiting";

/** Locks an object as a claim or a record does, and then says nothing more. */
async function freezeInsideTransaction(site, objectId) {
  const ledger = await site.workspace().ledger();
  const steps = { next: async () => {} };
  const frozen = gate(steps, "next");
  const transaction = ledger.db.transaction().execute(async (db) => {
    await db.updateTable("objects").set({ lost_holders: 0 }).where("id", "=", objectId).execute();
    await steps.next();
  });
  afterTest(() => Promise.allSettled([transaction, frozen.open()]));
  await frozen.reached;
}

describeOn(postgres, (engine) => {
  test("a process frozen inside a ledger transaction does not hold up a run of other objects", async () => {
    const site = await createScenarioSite(engine, { control: { lease: "1h" } });
    await site.run();
    await freezeInsideTransaction(site, 1);
    expect(statuses(await site.run({ only: [2], force: true }))).toEqual({ 2: "copied" });
  });

  test("it holds up its own object only for the lease", async () => {
    const site = await createScenarioSite(engine, { control: { lease: "2s" } });
    await site.run();
    await freezeInsideTransaction(site, 1);
    expect(statuses(await site.run({ force: true }))).toEqual({ 1: "copied", 2: "copied" });
  });
});

test("an attempt whose lease ran out while its app was down goes on, if no other has taken over", async () => {
  const site = await createScenarioSite(sqlite);
  const opened = await openRun(
    site.shared(),
    { triggerName: "Daily", slot: "2024-06-01 00:00:00", startedBy: "schedule" },
    { token: "a" },
  );
  await site.db.run("update tidemark_attempts set lease_until = '2000-01-01'");
  expect(await copyObject(site.shared(), { ...opened, objectId: 1 }, new AbortController().signal)).toMatchObject({
    status: "copied",
  });
});

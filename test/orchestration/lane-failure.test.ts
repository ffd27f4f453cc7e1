import { sqlite } from "../support/engines";
import { createScenarioSite, statuses } from "../support/site";

test("lanes that cannot write the ledger interrupt the attempt with the cause, and a rerun takes over", async () => {
  const site = await createScenarioSite(sqlite);
  await site.run({ at: "2024-06-01T03:00:00Z" });
  await site.db.run(
    "create trigger no_claims before update on tidemark_copies when new.status = 'running' begin select raise(abort, 'disk is full'); end",
  );
  const stopped = await site.run({ at: "2024-06-02T03:00:00Z" });
  expect(stopped).toMatchObject({ status: "interrupted", error: expect.stringContaining("disk is full") });

  await site.db.run("drop trigger no_claims");
  const rerun = await site.run({ at: "2024-06-02T04:00:00Z" });
  expect([rerun.attempt, statuses(rerun)]).toEqual([2, { 1: "copied", 2: "copied" }]);
});

import { advanceInspection } from "../../src/operations/inspections/advance";
import { describeInspection, startInspection } from "../../src/operations/inspections/start";
import { inspection } from "../../src/orchestration/inspection";
import { sqlite } from "../support/engines";
import { createScenarioSite } from "../support/site";

test("however long an inspection takes, its history starts over, and keeps count of its repairs", () => {
  const replies = [{ status: "running", repair: { opened: {}, token: "t" } }];
  const steps = {
    *call() {
      yield;
      return replies.pop() ?? { status: "running" };
    },
    *children() {
      yield;
    },
    showStatus() {},
  };
  const generator = inspection(steps, { id: "verify-1", repaired: 0 });
  let [next, actions] = [generator.next(), 0];
  for (; !next.done && actions < 1_000; actions++) next = generator.next();
  expect([actions, next.value]).toEqual([51, { continueAs: { id: "verify-1", repaired: 1 } }]);
});

test("every turn may be delivered twice at once, and old reports go", async () => {
  const site = await createScenarioSite(sqlite);
  for (let id = 3; id <= 20; id++)
    await site.addObject("adf_metadata_01", { SinkObjectSettings: site.file(`${id}.csv`) });
  await site.run({ only: [1, 20] });
  const workspace = site.shared();
  const runner = { startInspection: async () => ({}), hasEnded: async () => false };
  const { id } = await startInspection(workspace, runner, "verify", {});
  const turn = () => advanceInspection({ workspace, stop: new AbortController().signal }, { id, repaired: 0 });
  expect(await Promise.all([turn(), turn()])).toMatchObject(Array(2).fill({ status: "running", done: 0, total: 20 }));
  for (let turns = []; !turns.some(({ status }) => status !== "running"); ) turns = await Promise.all([turn(), turn()]);
  expect(await turn()).toEqual({ status: "succeeded" });
  const { objects } = await describeInspection(workspace, runner, "verify", id);
  expect(objects.map(({ status }) => status)).toEqual(["matches", ...Array(18).fill("not compared"), "matches"]);

  await site.db.run("update tidemark_inspections set started_at = '2001-01-01'");
  await startInspection(workspace, runner, "verify", {});
  await expect(describeInspection(workspace, runner, "verify", id)).rejects.toMatchObject({ kind: "not-found" });
});

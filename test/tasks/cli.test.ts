import fs from "node:fs";
import path from "node:path";
import { sqlite } from "../support/engines";
import { until } from "../support/waiting";
import { createTaskSite, isLocked, states } from "./task-site";

test("run, history, retry and graph, as a person and a program see them", async () => {
  const site = await createTaskSite(sqlite);
  site.define({
    a: { schedule: "0 4 * * *" },
    b: { after: "a" },
    c: { after: "a" },
    d: { after: ["b", "c"] },
    tidy: { finalize: "a" },
  });
  await site.breakTasks("c");
  const failed = await site.cli("task", "run", "a");
  expect(failed.code).toBe(1);
  expect(failed.stdout).toMatch(
    /^a failed: 3 succeeded, 1 failed, 1 skipped\.\n {2}failed +c .*NOT NULL.*\n {2}skipped +d\nTo go on from there: tidemark task retry a\n$/,
  );

  expect((await site.cli("status")).stdout).toMatch(
    /\n\nGRAPH .*\na .* failed +3 succeeded, 1 failed, 1 skipped .* 04:00:00 UTC\n\na failed\.\n +failed +c /,
  );

  await site.breakTasks();
  const retried = await site.cli("task", "retry", "A", "--json");
  expect(retried).toMatchObject({ code: 0, json: { root: "a", attempt: 2, status: "succeeded" } });
  expect(states(retried.json)).toEqual({ a: "kept", b: "kept", c: "succeeded", d: "succeeded", tidy: "succeeded" });

  const [history, again, child] = await Promise.all([
    site.cli("task", "history", "a"),
    site.cli("task", "retry", "a", "--json"),
    site.cli("task", "run", "b"),
    site.cli("task", "suspend", "b"),
  ]);
  expect(history.stdout).toMatch(
    /attempt 1 {2}failed .* cli run\n.*failed +c +\d+\.\ds .*NOT NULL.*attempt 2 {2}succeeded .* cli retry\n +kept +a\n/s,
  );
  expect(again).toMatchObject({ code: 2, json: { error: expect.stringContaining("Cannot retry") } });
  expect(child).toMatchObject({ code: 2, stderr: 'Task "b" is not a root. Name the root of its graph, "a".\n' });
  expect((await site.cli("task", "graph", "a")).stdout.split("\n")).toEqual([
    'a  (SQL on dw; "0 4 * * *" in UTC)',
    "├─ b  (SQL on dw; suspended by hand)",
    "└─ c  (SQL on dw)",
    "   └─ d  (SQL on dw; also after b)",
    "tidy  (finalizer; SQL on dw)",
    "",
  ]);
});

test.each([
  ["Ctrl-C", (_, { child }) => child.kill("SIGINT")],
  ["task cancel", async (site) => expect((await site.cli("task", "cancel", "a")).code).toBe(0)],
])("%s stops a task that holds the lock of the ledger's own file", async (_, stop) => {
  const site = await createTaskSite(sqlite);
  site.define({ a: {}, b: { after: "a", sql: `${site.note("b")}; ${site.endless}` }, tidy: { finalize: "a" } });
  const running = site.startCli(["task", "run", "a", "--json"]);
  await site.untilTask("a", "b");
  await until(() => isLocked(site));
  await stop(site, running);
  const { code, json } = await running.ended;
  expect([code, json.status, states(json)]).toEqual([
    1,
    "cancelled",
    { a: "succeeded", b: "cancelled", tidy: "succeeded" },
  ]);
  expect(await site.entries()).toEqual(["a", "tidy"]);
  expect(fs.readdirSync(path.dirname(site.db.settings.path)).filter((name) => name.includes("stop"))).toEqual([]);
});

test("the run that suspends its schedule says so, and shows no secret that its SQL was given", async () => {
  const site = await createTaskSite(sqlite);
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the configuration's own variable
  site.define({ a: { schedule: "0 4 * * *", suspendAfterFailures: 1, sql: "select ${API_TOKEN}" } });
  const { stdout } = await site.startCli(["task", "run", "a"], { env: { API_TOKEN: "hunter2value" } }).ended;
  expect(stdout).toMatch(/no such column: \*\*\*.*suspended after 1 failed run.*tidemark task resume a/s);
});

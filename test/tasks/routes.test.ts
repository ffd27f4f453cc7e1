import { answer } from "../../src/http/exchange";
import { TASK_ROUTES } from "../../src/http/task-routes";
import { sqlite } from "../support/engines";
import { createTaskSite } from "./task-site";

/** The handlers over a real site. The runner only notes what it was asked to start. */
async function createApi() {
  const site = await createTaskSite(sqlite);
  site.define({ a: {}, b: { after: "a" } });
  const runner = { startGraph: jest.fn(async () => ({})), hasEnded: jest.fn(async () => false) };
  const send = (name, params = { root: "a" }, body = "") => {
    const route = TASK_ROUTES.find((route) => route.name === name);
    const url = new URL(
      `/api/${route.path.replace(/\{(\w+)\}/g, (_, key) => params[key])}?code=key`,
      "https://app.test",
    );
    return answer(route, { url, params, body }, () => site.shared(), runner);
  };
  return { site, runner, send };
}

test.each([
  ["StartTaskRun", { root: "none" }, "", 404, "Its root tasks are: a"],
  ["StartTaskRun", { root: "b" }, "", 400, "is not a root"],
  ["StartTaskRun", { root: "a" }, '{ "Force": true }', 400, "Force is not a known key. Remove it"],
  ["RetryTaskRun", { root: "a" }, "", 400, "has never run"],
  ["RetryTaskRun", { root: "a" }, "RunId=x", 400, "not JSON"],
  ["RetryTaskRun", { root: "a" }, '{ "allowchanged": "perhaps" }', 400, "AllowChanged must be true or false"],
  ["RetryTaskRun", { root: "a" }, '{ "RunId": "\\u0000\' or 1 = 1" }', 404, "has no run"],
  ["GetTaskRun", { root: "a", id: "%" }, "", 404, "has no run"],
  ["CancelTaskRun", { root: "a" }, "", 409, "is not running"],
  ["SuspendTask", { task: "none" }, "", 404, "has no task"],
])("%s with %j and body %j answers %i", async (name, params, body, status, message) => {
  const { send, runner } = await createApi();
  expect(await send(name, params, body)).toMatchObject({
    status,
    jsonBody: { error: expect.stringContaining(message) },
  });
  expect(runner.startGraph).not.toHaveBeenCalled();
});

test("a live run refuses a second; one that could not start, or was terminated, is retried at once", async () => {
  const { send, runner } = await createApi();
  runner.startGraph.mockRejectedValueOnce(new Error("The task hub is gone."));
  expect((await send("StartTaskRun")).status).toBe(500);
  const { status, jsonBody } = await send("RetryTaskRun");
  const { runId } = jsonBody;
  expect([status, jsonBody]).toEqual([
    202,
    { root: "a", runId, attempt: 2, runUrl: `https://app.test/api/tasks/a/runs/${runId}` },
  ]);
  expect(await send("StartTaskRun")).toMatchObject({ status: 409, jsonBody: { runId } });

  runner.hasEnded.mockResolvedValueOnce(true);
  expect((await send("RetryTaskRun")).jsonBody.attempt).toBe(3);
  const { runs } = (await send("ListTaskRuns")).jsonBody;
  expect(runs[0].attempts.map(({ status }) => status)).toEqual(["interrupted", "interrupted", "running"]);
});

import { answer } from "../../src/http/exchange";
import { RUN_ROUTES } from "../../src/http/run-routes";
import { TransientError } from "../../src/model/errors";
import { sqlite } from "../support/engines";
import { createScenarioSite } from "../support/site";

/** The handlers over a real site. The runner only notes what it was asked to start. */
async function createApi(options) {
  const site = await createScenarioSite(sqlite, options);
  const runner = { start: jest.fn(async () => ({})), hasEnded: async () => false };
  let workspace = null;
  const load = () => (workspace ??= site.workspace("2024-06-01T09:00:00Z"));
  const send = (name, url, params = {}, body = "") => {
    const route = RUN_ROUTES.find((route) => route.name === name);
    return answer(route, { url: new URL(url, "https://app.test"), params, body }, load, runner);
  };
  const start = (body) =>
    send("StartRun", "/api/runs?code=key", {}, typeof body === "string" ? body : JSON.stringify(body));
  return { site, runner, send, start };
}

const daily = (fields) => ({ TriggerName: "Daily", ...fields });

test.each([
  ["an empty body", "", /not JSON/],
  ["a form", "TriggerName=Daily", /not JSON/],
  ["a huge body", `"${"x".repeat(1_000_000)}"`, /longer than/],
  ["null", "null", /The body/],
  ["a list", [], /The body/],
  ["no trigger", {}, /TriggerName/],
  ["a blank trigger", { TriggerName: "  " }, /TriggerName/],
  ["a trigger that is a number", { TriggerName: 7 }, /TriggerName/],
  ["a trigger that selects nothing", { TriggerName: "Nightly" }, /Names in use: Daily, Manual, Sandbox/],
  ["a misspelt key", daily({ Timestamp: "2024-06-01" }), /Timestamp/],
  ["a key given twice", daily({ triggername: "Manual" }), /TriggerName.*twice/],
  ["a timestamp in words", daily({ TargetTriggerTimestamp: "today" }), /TargetTriggerTimestamp "today"/],
  ["a day that does not exist", daily({ TargetTriggerTimestamp: "2024-02-30" }), /TargetTriggerTimestamp/],
  ["a timestamp that is a number", daily({ TargetTriggerTimestamp: 20240601 }), /TargetTriggerTimestamp/],
  ["a positive increment", daily({ WaterMarkIncrement: 1 }), /WaterMarkIncrement 1/],
  ["an increment that is a list", daily({ WaterMarkIncrement: [-1] }), /WaterMarkIncrement/],
  ["no ids", daily({ Only: [] }), /Only/],
  ["a misspelt name", daily({ Only: ["adf_metdata_01"] }), /Did you mean "dbo.adf_metadata_01"/],
  ["an id that the trigger does not select", daily({ Only: [99] }), /99/],
  ["a doubtful Force", daily({ Force: "perhaps" }), /Force must be true or false/],
])("%s is refused with 400, and nothing starts", async (_, body, message) => {
  const { start, send, runner } = await createApi();
  expect(await start(body)).toEqual({ status: 400, jsonBody: { error: expect.stringMatching(message) } });
  expect(runner.start).not.toHaveBeenCalled();
  expect((await send("ListRuns", "/api/runs")).jsonBody).toEqual({ runs: [] });
});

test("a body as Data Factory sends it is understood: any letter case, text for all, blanks for the rest", async () => {
  const { start, send } = await createApi();
  const body = { triggerName: "daily", TargetTriggerTimestamp: "", WatermarkIncrement: "-1", only: "2", Force: "True" };
  const { status, jsonBody } = await start(body);
  expect([status, jsonBody.targetTriggerTimestamp]).toEqual([202, "2024-06-01 00:00:00"]);
  expect(jsonBody.runUrl).toBe(`https://app.test/api/runs/${jsonBody.runId}`);
  expect((await send("GetRun", jsonBody.runUrl, { id: jsonBody.runId })).jsonBody).toMatchObject({
    attempts: [{ forced: true, lookbackSeconds: expect.any(Number) }],
    objects: [{ id: 2, status: "pending" }],
  });
});

test.each(["limit=0", "limit=1001", "limit=ten", "limit=", "trigger=Nightly"])("?%s is refused", async (query) => {
  const { send } = await createApi();
  const error = expect.stringMatching(/limit must be|Names in use/);
  expect(await send("ListRuns", `/api/runs?${query}`)).toEqual({ status: 400, jsonBody: { error } });
});

test.each(["GetRun", "RetryRun", "CancelRun"])("%s answers 404 for any unknown id", async (name) => {
  const { site, send } = await createApi();
  await site.run();
  for (const id of ["none", "' or '1' = '1", "%", "x".repeat(5_000)]) {
    expect(await send(name, "/api/runs/x", { id })).toMatchObject({ status: 404 });
  }
});

test("a bad configuration is refused with its file and line", async () => {
  const { site, start } = await createApi({ triggers: { Daily: { timeZone: "Mars/Olympus" } } });
  const { status, jsonBody } = await start(daily());
  expect(status).toBe(400);
  expect(jsonBody.error).toContain(site.configFile);
  expect(jsonBody.error).toMatch(/:\d+: triggers.Daily.timeZone must be an IANA zone/);
});

test.each([
  [500, new Error("The task hub is gone.")],
  [503, new TransientError("The task hub is busy.")],
])("an orchestration that cannot start gives %i, and does not block the next request", async (status, error) => {
  const { start, runner } = await createApi();
  runner.start.mockRejectedValueOnce(error);
  expect(await start(daily())).toEqual({ status, jsonBody: { error: error.message } });
  expect(await start(daily())).toMatchObject({ status: 202, jsonBody: { attempt: 2 } });
});

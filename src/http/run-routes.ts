import type { Workspace } from "../copy/workspace";
import { cancelRun } from "../operations/cancel";
import { describeRun, findRuns, parseLimit } from "../operations/history";
import { orderRetryOfRun, orderRun } from "../operations/orders";
import { type Runner, startInBackground } from "../operations/start";
import type { RunOrder } from "../orchestration/open-run";
import { type Reply, type Request, type Route, started } from "./exchange";
import { parseRunBody } from "./run-body";

async function accepted({ url }: Request, workspace: Workspace, runner: Runner, order: RunOrder): Promise<Reply> {
  const { opened, links } = await startInBackground(workspace, runner, order);
  const { runId, triggerName, slot, attempt } = opened;
  const runUrl = url.origin + url.pathname.replace(/\/runs(\/[^/]+\/retry)?\/?$/i, `/runs/${runId}`);
  return started(links, { runId, runUrl, triggerName, targetTriggerTimestamp: slot, attempt });
}

export const RUN_ROUTES: Route[] = [
  {
    name: "StartRun",
    method: "POST",
    path: "runs",
    handle: async (request, workspace, runner) =>
      accepted(request, workspace, runner, orderRun(workspace, parseRunBody(request.body), "http run")),
  },
  {
    name: "ListRuns",
    method: "GET",
    path: "runs",
    async handle({ url: { searchParams } }, workspace) {
      const limit = parseLimit("limit", searchParams.get("limit") ?? undefined);
      const runs = await findRuns(workspace, { triggerName: searchParams.get("trigger") ?? undefined, limit });
      return { status: 200, jsonBody: { runs } };
    },
  },
  {
    name: "GetRun",
    method: "GET",
    path: "runs/{id}",
    handle: async ({ params: { id = "" } }, workspace) => ({ status: 200, jsonBody: await describeRun(workspace, id) }),
  },
  {
    name: "RetryRun",
    method: "POST",
    path: "runs/{id}/retry",
    handle: async (request, workspace, runner) =>
      accepted(request, workspace, runner, await orderRetryOfRun(workspace, request.params.id ?? "", "http retry")),
  },
  {
    name: "CancelRun",
    method: "POST",
    path: "runs/{id}/cancel",
    handle: async ({ params: { id = "" } }, workspace) => ({ status: 202, jsonBody: await cancelRun(workspace, id) }),
  },
];

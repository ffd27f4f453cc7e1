import { app, type HttpRequest } from "@azure/functions";
import * as df from "durable-functions";
import type { Workspace } from "../copy/workspace";
import { answer } from "../http/exchange";
import { ROUTES } from "../http/routes";
import type { Runner } from "../operations/start";
import { hasEnded } from "./instances";
import { INSPECTION, TASK_GRAPH, TOP_LEVEL } from "./orchestrators";

function durableRunner(client: df.DurableClient, request: HttpRequest): Runner {
  async function start(name: string, instanceId: string, input: object): Promise<Record<string, string>> {
    await client.startNew(name, { instanceId, input });
    return (await client.createCheckStatusResponse(request, instanceId).json()) as Record<string, string>;
  }
  return {
    start: (instanceId, opened) => start(TOP_LEVEL, instanceId, { opened }),
    startGraph: (opened) => start(TASK_GRAPH, opened.token, { opened }),
    startInspection: (id) => start(INSPECTION, id, { id, repaired: 0 }),
    hasEnded: (instanceId) => hasEnded(client, instanceId),
  };
}

export function registerRoutes(loadWorkspace: () => Workspace): void {
  for (const route of ROUTES) {
    app.http(route.name, {
      methods: [route.method],
      route: route.path,
      authLevel: "function",
      extraInputs: [df.input.durableClient()],
      async handler(request, invocation) {
        const plain = { url: new URL(request.url), params: request.params, body: await request.text() };
        const reply = await answer(route, plain, loadWorkspace, durableRunner(df.getClient(invocation), request));
        // The host logs only what is thrown, and would call this invocation a success.
        if (reply.status >= 500) invocation.error(`${route.name} failed: ${JSON.stringify(reply.jsonBody)}`);
        return reply;
      },
    });
  }
}

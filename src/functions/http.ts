import { app, type HttpRequest } from "@azure/functions";
import * as df from "durable-functions";
import type { Workspace } from "../copy/workspace";
import { answer } from "../http/exchange";
import { RUN_ROUTES } from "../http/run-routes";
import type { Runner } from "../operations/start";
import { hasEnded } from "./instances";
import { TOP_LEVEL } from "./orchestrators";

function durableRunner(client: df.DurableClient, request: HttpRequest): Runner {
  return {
    async start(instanceId, opened) {
      await client.startNew(TOP_LEVEL, { instanceId, input: { opened } });
      return (await client.createCheckStatusResponse(request, instanceId).json()) as Record<string, string>;
    },
    hasEnded: (instanceId) => hasEnded(client, instanceId),
  };
}

export function registerRoutes(loadWorkspace: () => Workspace): void {
  for (const route of RUN_ROUTES) {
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

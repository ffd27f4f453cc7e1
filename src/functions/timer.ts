import { app } from "@azure/functions";
import * as df from "durable-functions";
import type { Workspace } from "../copy/workspace";
import { EVERY_MINUTE, type Scheduled, scheduledGraphs, scheduledRuns } from "../operations/schedule";
import { runtimeStatus } from "./instances";
import { TASK_GRAPH, TOP_LEVEL } from "./orchestrators";

export function registerTimer(loadWorkspace: () => Workspace): void {
  app.timer("Scheduler", {
    schedule: EVERY_MINUTE,
    useMonitor: true,
    // A failed tick still advances the schedule, and its occurrences would be lost.
    retry: { strategy: "fixedDelay", maxRetryCount: 5, delayInterval: { seconds: 10 } },
    extraInputs: [df.input.durableClient()],
    async handler(timer, invocation) {
      const { config, now } = loadWorkspace();
      const client = df.getClient(invocation);
      // The status is as stored before this call, so `next` is the tick now due. It is null for the portal's Test/Run.
      const tickDue = timer.scheduleStatus ? new Date(timer.scheduleStatus.next) : undefined;
      async function start(orchestrator: string, input: Scheduled<unknown>, subject: string): Promise<void> {
        // Starting a finished instance again would erase its history.
        if (await runtimeStatus(client, input.token)) return;
        await client.startNew(orchestrator, { instanceId: input.token, input });
        invocation.log(`Started ${subject} as ${input.token}.`);
      }
      await Promise.all([
        ...scheduledRuns(config, tickDue, now()).map((run) =>
          start(TOP_LEVEL, run, `${run.order.triggerName} for ${run.order.slot}`),
        ),
        ...scheduledGraphs(config, tickDue, now()).map((run) => start(TASK_GRAPH, run, `task ${run.order.root}`)),
      ]);
    },
  });
}

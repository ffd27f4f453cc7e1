import { app } from "@azure/functions";
import * as df from "durable-functions";
import type { Workspace } from "../copy/workspace";
import { EVERY_MINUTE, scheduledRuns } from "../operations/schedule";
import { runtimeStatus } from "./instances";
import { TOP_LEVEL } from "./orchestrators";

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
      const starts = scheduledRuns(config, tickDue, now()).map(async (input) => {
        // Starting a finished instance again would erase its history.
        if (await runtimeStatus(client, input.token)) return;
        await client.startNew(TOP_LEVEL, { instanceId: input.token, input });
        invocation.log(`Started ${input.order.triggerName} for ${input.order.slot} as ${input.token}.`);
      });
      await Promise.all(starts);
    },
  });
}

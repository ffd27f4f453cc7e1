import type * as df from "durable-functions";

const ENDED = ["Completed", "Failed", "Terminated", "Canceled"];

/** The client rejects for an unknown id, with nothing to tell that from a fault. Callers are safe with either. */
export function runtimeStatus(client: df.DurableClient, instanceId: string): Promise<string | undefined> {
  return client.getStatus(instanceId).then(
    (status) => status.runtimeStatus,
    () => undefined,
  );
}

/** An instance that is unknown may be about to start. */
export async function hasEnded(client: df.DurableClient, instanceId: string): Promise<boolean> {
  return ENDED.includes((await runtimeStatus(client, instanceId)) ?? "");
}

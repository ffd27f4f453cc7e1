import type { Connections } from "../connectors/connections";
import type { Staged } from "../connectors/sink";
import type { Batch } from "../model/batches";
import type { Plan } from "./plan";

export interface StagedCopy {
  rows: number;
  /** Null if there is nothing to publish. */
  staged: Staged<unknown> | null;
}

/** Streams the plan's rows from the source into the sink's staging. */
export async function stageCopy(connections: Connections, plan: Plan, signal: AbortSignal): Promise<StagedCopy> {
  const source = await connections.source(plan.source);
  const sink = await connections.sink(plan.sink);
  let rows = 0;
  async function* counted(batches: AsyncIterable<Batch>): AsyncIterable<Batch> {
    for await (const batch of batches) {
      rows += batch.numRows;
      yield batch;
    }
  }
  const staged = await source.read({ relation: plan.relation, signal }, plan.window, ({ columns, batches }) =>
    sink.stage(plan.output, { columns, batches: counted(batches) }, signal),
  );
  return { rows, staged };
}

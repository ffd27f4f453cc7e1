import type { Connections } from "../connectors/connections";
import type { Staged } from "../connectors/sink";
import type { Batch, Rows } from "../model/batches";
import { listed } from "../model/errors";
import { type SchemaColumn, schemaChanges } from "../model/schema-changes";
import type { Plan } from "./plan";
import { withTimesAsText } from "./text-times";

export interface StagedCopy {
  /** As the source has them now. */
  columns: SchemaColumn[];
  rows: number;
  warnings: string[];
  /** Null if there is nothing to publish. */
  staged: Staged<unknown> | null;
}

/** The source's columns have changed in a way that a person must accept. */
export class SchemaChanged extends Error {
  constructor(
    changes: string[],
    readonly columns: SchemaColumn[],
  ) {
    super(`The source's columns have changed: ${listed(changes)}`);
  }
}

function checkedColumns({ knownColumns, drift, ranked }: Plan, rows: Rows): SchemaColumn[] {
  const columns = (ranked ? rows.columns.slice(0, -1) : rows.columns).map(({ name, type }) => ({ name, type }));
  const changes = knownColumns ? schemaChanges(knownColumns, columns) : [];
  if (changes.some(({ breaking }) => breaking || drift === "fail")) {
    throw new SchemaChanged(
      changes.map(({ text }) => text),
      columns,
    );
  }
  return columns;
}

/** Streams the plan's rows from the source into the sink's staging. */
export async function stageCopy(connections: Connections, plan: Plan, signal: AbortSignal): Promise<StagedCopy> {
  const { relation, isolation, window, mappings, ranked } = plan;
  const source = await connections.source(plan.source);
  const sink = await connections.sink(plan.sink);
  const warnings: string[] = [];
  let count = 0;
  async function* counted(batches: AsyncIterable<Batch>): AsyncIterable<Batch> {
    for await (const batch of batches) {
      count += batch.numRows;
      yield batch;
    }
  }
  const warn = (warning: string): void => void warnings.push(warning);
  return source.read({ relation, isolation, signal }, { window, mappings, ranked, warn }, async (read) => {
    const columns = checkedColumns(plan, read);
    const rows = { columns: read.columns, batches: counted(read.batches) };
    const staged = await sink.stage(plan.output, plan.times === "text" ? withTimesAsText(rows) : rows, signal);
    return { columns, rows: count, warnings, staged };
  });
}

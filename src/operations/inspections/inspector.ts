import type { Workspace } from "../../copy/workspace";
import type { InspectionRow } from "../../ledger/inspections";
import type { InspectionInput, InspectionProgress } from "../../orchestration/inspection";
import type { ObjectChoice } from "../objects";

/** What check and verify are asked, as the ledger stores it. */
export interface InspectionRequest extends ObjectChoice {
  strict?: boolean;
  from?: string;
  repair?: boolean;
}

/** An inspection, inside one activity. */
export interface Inspecting<Context> extends Pick<InspectionInput, "repaired"> {
  workspace: Workspace;
  row: InspectionRow;
  request: InspectionRequest;
  /** What `list` gave. */
  context: Context;
  signal: AbortSignal;
}

/** How an inspection goes on when a round is over. */
export type Sequel<Named> =
  { report: { status: string } } | Required<Pick<InspectionProgress, "repair">> | { again: Named[] };

/** One kind of inspection. All that it takes and gives is plain JSON, and each step may be repeated. */
export interface Inspector<Named extends object = object, Context = unknown> {
  sliceSize: number;
  list(inspecting: Omit<Inspecting<Context>, "context">): Promise<{ objects: Named[]; context?: Context & object }>;
  inspect(inspecting: Inspecting<Context>, objects: Named[]): Promise<object[]>;
  conclude(inspecting: Inspecting<Context>): Promise<Sequel<Named>>;
}

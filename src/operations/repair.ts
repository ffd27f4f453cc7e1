import { randomUUID } from "node:crypto";
import type { PipelineObject } from "../control/selection";
import type { Workspace } from "../copy/workspace";
import { openRepair, repairRun } from "../ledger/open-repair";
import { THIS_PROCESS } from "../ledger/processes";
import { groupBy } from "../ledger/tables";
import { chooseObjects } from "./objects";
import { type AttemptReport, type Observer, runOpened } from "./run-here";
import { failsVerification, type VerifyObserver, type VerifyReport, type VerifyRequest, verifyObjects } from "./verify";

export interface RepairReport extends VerifyReport {
  /** One for each pipeline that had something missing. */
  repairs: AttemptReport[];
}

async function repairPipeline(
  workspace: Workspace,
  objects: [PipelineObject, ...PipelineObject[]],
  { from }: VerifyRequest,
  observer: Observer,
): Promise<AttemptReport> {
  const [{ pipeline }] = objects;
  const { ledger } = await workspace.writableLedger();
  const run = repairRun(pipeline.name, workspace.now(), from);
  const starter = { token: randomUUID(), process: THIS_PROCESS, startedBy: "cli verify" };
  const key = await openRepair(ledger, run, objects, starter);
  const { maxConcurrentCopies: maxLanes, groupSize } = pipeline;
  return runOpened(workspace, { ...key, triggerName: run.triggerName, slot: run.slot, maxLanes, groupSize }, observer);
}

/** Verifies, copies what is missing, and verifies those objects again. The report is of the sinks as they then are. */
export async function repairObjects(
  workspace: Workspace,
  request: VerifyRequest,
  observer: VerifyObserver & Observer = {},
): Promise<RepairReport> {
  const before = await verifyObjects(workspace, request, observer);
  const ids = new Set(before.objects.filter(({ repairable }) => repairable).map(({ id }) => id));
  if (ids.size === 0 || before.status === "cancelled") return { ...before, repairs: [] };

  const again = { ...request, only: { label: "--only", value: [...ids] } };
  const repairs: AttemptReport[] = [];
  for (const objects of groupBy(await chooseObjects(workspace, again), ({ pipeline }) => pipeline.name)) {
    if (!observer.signal?.aborted) repairs.push(await repairPipeline(workspace, objects, request, observer));
  }
  const after = await verifyObjects(workspace, again, observer);
  const verdicts = new Map([...before.objects, ...after.objects].map((verdict) => [verdict.id, verdict]));
  const objects = [...verdicts.values()];
  const hasFailed =
    repairs.some(({ status }) => status !== "succeeded") ||
    objects.some((object) => failsVerification(object, request));
  return { status: after.status === "cancelled" ? after.status : hasFailed ? "failed" : "succeeded", objects, repairs };
}

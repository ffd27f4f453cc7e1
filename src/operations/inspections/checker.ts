import type { SelectedObject } from "../../control/selection";
import { readRound } from "../../ledger/inspections";
import { type CheckOpening, checkReport, checkSlice, type Finding, openCheck, SLICE_SIZE } from "../check";
import type { Inspector } from "./inspector";

export const checker: Inspector<SelectedObject, Omit<CheckOpening, "objects">> = {
  sliceSize: SLICE_SIZE,
  async list({ workspace, request, signal }) {
    const { objects, ...context } = await openCheck(workspace, request, signal);
    return { objects, context };
  },
  inspect: ({ workspace, context, signal }, objects) =>
    checkSlice(
      workspace,
      objects.map(({ id }) => id),
      context.unusable,
      signal,
    ),
  async conclude({ workspace, row, request, context }) {
    const { objects, results } = await readRound<SelectedObject, Finding>(await workspace.ledger(), row.id, 1);
    return { report: checkReport(objects.length, [...context.findings, ...results], request.strict) };
  },
};

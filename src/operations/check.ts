// A check is an opening, any number of slices and a report. Each takes and gives plain JSON, so the CLI runs them in
// turn and an orchestration in activities.

export { type CheckReport, checkReport, type Finding } from "./check/findings";
export { type CheckOpening, openCheck } from "./check/opening";
export { checkSlice, SLICE_SIZE } from "./check/slice";

import { setFlagsFromString } from "node:v8";

/** A shorter copy gains nothing, and a changed flag makes V8 refuse any cached code. */
const BATCHES_OF_A_LONG_COPY = 16;

let isSpaced = false;

/**
 * V8 counts new buffers towards a heap's growth. With a heap as small as ours it can fall into a full collection every
 * 10 MB of batches, which took a third of a copy's CPU time. Letting the heap triple, as V8 itself often does, leaves
 * the batches to the cheap collections of the young.
 */
export function spaceOutCollections(batchesRead: number): void {
  if (isSpaced || batchesRead < BATCHES_OF_A_LONG_COPY) return;
  isSpaced = true;
  setFlagsFromString("--heap-growing-percent=200");
}

import { randomUUID } from "node:crypto";
import { realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { beating } from "../../model/beating";
import { digest } from "../../model/digest";

// A script that holds the database's lock keeps out the very cancel that is to stop it, so it is told through a file
// beside the database. It heeds a change in that file, and so not one that a crash has left behind.

const PULSE = { intervalMs: 100 };

function stopFiles(database: string, labels: string[]): string[] {
  const real = realpathSync(database);
  return labels.map((label) => `${real}-stop-${digest(label)}`);
}

export function interrupting<T>(database: string, labels: string[], work: () => Promise<T>): Promise<T> {
  const files = stopFiles(database, labels);
  async function touch(): Promise<void> {
    for (const file of files) writeFileSync(file, randomUUID());
  }
  return beating(PULSE, touch, work).finally(() => {
    for (const file of files) rmSync(file, { force: true });
  });
}

/** Calls `onStop` if any of the labels is interrupted while `work` runs. */
export function heeding<T>(database: string, labels: string[], onStop: () => void, work: () => Promise<T>): Promise<T> {
  const files = stopFiles(database, labels);
  const look = (): (number | undefined)[] => files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs);
  const atStart = look();
  async function beat(): Promise<void> {
    if (look().some((changed, index) => changed !== undefined && changed !== atStart[index])) onStop();
  }
  return beating(PULSE, beat, work);
}

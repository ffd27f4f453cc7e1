import fs from "node:fs";
import { hostname } from "node:os";
import { codeOf } from "../model/errors";

const STARTED_FIELD = 19;

/** Only Linux tells. It keeps a process that has ended until its parent asks, and a restarted container reuses ids. */
function inspect(pid: number): { hasEnded: boolean; started?: string } | undefined {
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    // The name before these fields may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { hasEnded: fields[0] === "Z" || fields[0] === "X", started: fields[STARTED_FIELD] };
  } catch {
    return undefined;
  }
}

export const THIS_PROCESS = `${process.pid}.${inspect(process.pid)?.started ?? ""}@${hostname()}`;

/** Undefined for a process of another machine. */
function exists(holder: string): boolean | undefined {
  const [, pid, started, machine] = /^(\d+)\.?(\d*)@(.*)$/s.exec(holder) ?? [];
  if (machine !== hostname()) return undefined;
  const found = inspect(Number(pid));
  if (found) return !found.hasEnded && (started === "" || started === found.started);
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

/** True only for a process of this machine that is known to be gone. Any other holder is waited for. */
export function hasDied(holder: string): boolean {
  return exists(holder) === false;
}

export function livesHere(holder: string): boolean {
  return exists(holder) === true;
}

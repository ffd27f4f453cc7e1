import { hostname } from "node:os";
import { codeOf } from "../model/errors";

export const THIS_PROCESS = `${process.pid}@${hostname()}`;

/** True only for a process of this machine that is known to be gone. Any other holder is waited for. */
export function hasDied(holder: string): boolean {
  const pid = Number.parseInt(holder, 10);
  if (holder !== `${pid}@${hostname()}`) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

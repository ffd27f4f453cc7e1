import { codeOf, messageOf } from "../../model/errors";

/** SQLite says only "disk I/O error" if a write meets a quota, or its shared-memory file cannot grow. */
const NO_ROOM = /^SQLITE_(FULL|IOERR_(WRITE|SHMSIZE))$/;

export function rethrow(error: unknown): never {
  const code = codeOf(error) ?? "";
  if (!NO_ROOM.test(code)) throw error;
  throw new Error(`SQLite cannot write: ${messageOf(error)} (${code}). Free some space on the database's disk.`);
}

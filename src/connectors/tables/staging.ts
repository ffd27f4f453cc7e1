import type { TableName } from "../../model/names";
import type { Session, Writer } from "./writer";

const CHORE_TIMEOUT_MS = 120_000;

/** Bookkeeping, which must go on after the copy's own signal has aborted. */
export function chore<T>(writer: Writer, work: (session: Session) => Promise<T>): Promise<T> {
  return writer.session(AbortSignal.timeout(CHORE_TIMEOUT_MS), work);
}

export function stagingTable(writer: Writer, table: string): TableName {
  return { schema: writer.stagingSchema, table };
}

export async function dropStaging(writer: Writer, session: Session, names: string[]): Promise<void> {
  for (const name of names)
    await session.run(`drop table if exists ${writer.tableReference(stagingTable(writer, name))}`);
}

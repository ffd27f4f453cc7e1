import { type RawBuilder, sql } from "kysely";
import type { Ledger } from "./ledger";
import { hasDied } from "./processes";

/** 1 while the row's `lease_until` is still to come. */
export function leased(ledger: Ledger): RawBuilder<number> {
  return sql`case when ${sql.ref("lease_until")} > ${ledger.now()} then 1 else 0 end`;
}

/** Whether something is still working on it. */
export function isLive({
  status,
  leased,
  process,
}: {
  status: string;
  leased: number;
  process: string | null;
}): boolean {
  return status === "running" && leased === 1 && !(process && hasDied(process));
}

/** 1 for as long as a claim of the object would be refused. */
export function objectLeased(ledger: Ledger): RawBuilder<number> {
  return sql`case when ${sql.ref("lease_until")} >= ${ledger.now()} then 1 else 0 end`;
}

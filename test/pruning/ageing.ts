import { sql } from "kysely";
import { pruneNow } from "../../src/operations/prune";

const TIMES = {
  ledger: ["pruned_at"],
  runs: ["created_at"],
  attempts: ["started_at", "finished_at", "lease_until"],
  copies: ["started_at", "finished_at"],
  edits: ["noticed_at"],
  outputs: ["published_at"],
};

export async function ledgerRows(site, table, ...order) {
  const { db } = await site.shared().ledger();
  return order.reduce((query, column) => query.orderBy(column), db.selectFrom(table).selectAll()).execute();
}

/** Dates these columns of a ledger table `days` back, in the rows that the SQL condition picks. */
export async function backdate(site, table, columns, days, condition = "1 = 1") {
  const { db, database } = await site.shared().ledger();
  const values = Object.fromEntries(columns.map((column) => [column, database.now(-days * 86_400)]));
  await db.updateTable(table).set(values).where(sql.raw(condition)).execute();
}

/** As if all that the ledger holds had happened so many days ago. */
export async function age(site, days = 401) {
  for (const [table, columns] of Object.entries(TIMES)) await backdate(site, table, columns, days);
}

export async function runDays(site, ...days) {
  for (const timestamp of days) await site.run({ timestamp });
}

export async function daysInLedger(site) {
  return (await ledgerRows(site, "runs", "slot")).map((run) => run.slot.slice(0, 10));
}

export function prune(site, { dryRun = false, workspace = site.shared() } = {}) {
  return pruneNow(workspace, dryRun);
}

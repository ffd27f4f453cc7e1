import type { Workspace } from "../copy/workspace";
import { LEDGER_VERSION, migrate, pendingStatements } from "../ledger/migrate";

export interface MigrationReport {
  version: number;
  applied: boolean;
  statements: string[];
}

/** Brings the ledger up to date or, with `printOnly`, says what that would take. */
export async function migrateLedger(workspace: Workspace, printOnly: boolean): Promise<MigrationReport> {
  const ledger = await workspace.ledger();
  const statements = printOnly ? await ledger.query((db) => pendingStatements(ledger, db)) : await migrate(ledger);
  return { version: LEDGER_VERSION, applied: !printOnly, statements: statements.map((statement) => statement.sql) };
}

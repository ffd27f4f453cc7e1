import { migrateLedger } from "../operations/migrate";
import type { Flags, Outcome } from "./outcome";
import { withWorkspace } from "./with-workspace";

export function migrate(flags: Flags & { print?: boolean }): Promise<Outcome> {
  return withWorkspace(flags, async (workspace) => {
    const report = await migrateLedger(workspace, flags.print ?? false);
    const { version, applied, statements } = report;
    const state = `The ledger ${statements.length > 0 ? "is now" : "is already"} at version ${version}.`;
    if (applied) return { json: report, lines: [state] };
    return {
      json: report,
      lines: statements.length > 0 ? statements.map((statement) => `${statement};`) : [`-- ${state}`],
    };
  });
}

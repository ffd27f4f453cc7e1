import type { Setup } from "../connectors/sink";
import { migrateLedger } from "../operations/migrate";
import type { Flags, Outcome } from "./outcome";
import { withWorkspace } from "./with-workspace";

function script(title: string, { statements, grants }: Setup): string[] {
  return [
    `-- ${title}`,
    ...(statements.length > 0 ? statements.map((statement) => `${statement};`) : ["-- Nothing to create."]),
    ...(grants.length > 0 ? ["-- The least that Tidemark's login needs, once the names in <> are filled in:"] : []),
    ...grants.map((grant) => `--   ${grant};`),
  ];
}

export function migrate(flags: Flags & { print?: boolean }): Promise<Outcome> {
  return withWorkspace(flags, async (workspace) => {
    const report = await migrateLedger(workspace, flags.print ?? false);
    const { version, applied, statements, sinks } = report;
    if (applied)
      return {
        json: report,
        lines: [`The ledger ${statements.length > 0 ? "is now" : "is already"} at version ${version}.`],
      };
    const lines = [
      ...script(
        `In the database of connection "${workspace.config.control.connection}": the ledger, at version ${version}.`,
        report,
      ),
      ...sinks.flatMap((sink) => [
        "",
        ...script(`In the database of connection "${sink.connection}": staging and receipts.`, sink),
      ]),
    ];
    return { json: report, lines };
  });
}

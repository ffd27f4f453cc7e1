import { counted } from "../model/plural";
import { pruneNow } from "../operations/prune";
import { EXIT_FAILED, type Flags, type Outcome } from "./outcome";
import { withWorkspace } from "./with-workspace";

export function prune(flags: Flags & { dryRun?: boolean }): Promise<Outcome> {
  return withWorkspace(flags, async (workspace, beginWork) => {
    await workspace.ledger();
    beginWork();
    const report = await pruneNow(workspace, flags.dryRun ?? false);
    const verb = report.dryRun ? "Would remove" : "Removed";
    const history = `${counted(report.runs, "run")} and ${counted(report.outputs, "output record")}`;
    const staging = report.sinks
      .filter((sink) => sink.staging > 0)
      .map((sink) => `${verb} ${counted(sink.staging, "piece")} of abandoned staging from ${sink.connection}.`);
    const failures = report.sinks.flatMap(({ connection, error }) =>
      error ? `Staging in ${connection} was not pruned: ${error}` : [],
    );
    return {
      json: report,
      lines: [`${verb} ${history} older than ${report.retention}.`, ...staging],
      error: failures.join("\n"),
      exitCode: failures.length > 0 ? EXIT_FAILED : 0,
    };
  });
}

import { pruneNow } from "../operations/prune";
import { EXIT_FAILED, type Flags, type Outcome } from "./outcome";
import { withWorkspace } from "./with-workspace";

function counted(count: number, one: string, many: string): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
}

export function prune(flags: Flags & { dryRun?: boolean }): Promise<Outcome> {
  return withWorkspace(flags, async (workspace, beginWork) => {
    await workspace.ledger();
    beginWork();
    const report = await pruneNow(workspace, flags.dryRun ?? false);
    const verb = report.dryRun ? "Would remove" : "Removed";
    const history = `${counted(report.runs, "run", "runs")} and ${counted(report.outputs, "record of an output", "records of outputs")}`;
    const staging = report.sinks
      .filter((sink) => sink.staging > 0)
      .map(
        (sink) =>
          `${verb} the staging of ${counted(sink.staging, "abandoned copy", "abandoned copies")} from ${sink.connection}.`,
      );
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

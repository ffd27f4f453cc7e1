#!/usr/bin/env node
import { Command, CommanderError, Option } from "commander";
import { messageOf } from "../model/errors";
import { commandsOf, examples, ONLY } from "./commands";
import { addObjectCommands } from "./object-commands";
import { EXIT_REFUSED, present } from "./outcome";
import { addSetupCommands } from "./setup-commands";
import { addTaskCommands } from "./task-commands";

const program = new Command("tidemark")
  .description("Copies the tables of a Data Factory control table, and reruns only what failed.")
  .version(require("../../package.json").version)
  .option("--config <file>", "the configuration (default: TIDEMARK_CONFIG, or ./tidemark.yaml)")
  .option("--json", "print one JSON document on stdout")
  .configureHelp({ showGlobalOptions: true })
  .addHelpText("after", examples("run --trigger Daily", "status", "retry --trigger Daily"))
  .addHelpText("after", '\nNew here? Watch "tidemark demo", or start with "tidemark init".')
  .showHelpAfterError("Add --help to see the options.")
  .exitOverride();

const command = commandsOf(program);

command("run", "copy a trigger's objects that have not succeeded for the slot", async () => (await import("./run")).run)
  .requiredOption("--trigger <name>", "the trigger")
  .option("--timestamp <time>", "a time in the slot, in ISO 8601; in the trigger's zone unless it has an offset")
  .option("--watermark-increment <days>", "look back for late rows, such as -1 or -2h")
  .option(...ONLY)
  .option("--force", "copy the selected objects even if they have succeeded")
  .option("--dry-run", "say what would be copied, and write nothing")
  .addHelpText(
    "after",
    examples(
      "run --trigger Daily",
      "run --trigger Daily --dry-run --only 'sales.*'",
      "run --trigger Daily --force --only 7 --watermark-increment -1",
    ),
  );

command(
  "retry",
  "rerun the newest run that did not succeed, under its own slot",
  async () => (await import("./run")).retry,
)
  .option("--trigger <name>", "the trigger")
  .addOption(new Option("--run <id>", "this run instead").conflicts("trigger"))
  .addHelpText("after", examples("retry --trigger Daily"));

command(
  "status",
  "say whether everything is loaded: runs, failures, stale objects, next times",
  async () => (await import("./status")).status,
).addHelpText("after", examples("status", "status --json"));

command(
  "history",
  "list runs and their attempts, or the outputs of objects",
  async () => (await import("./history")).history,
)
  .option("--trigger <name>", "only this trigger's runs")
  .option("--only <objects...>", "list these objects' outputs, and what started each")
  .option("--holding <watermark>", "list the outputs that may hold this day, time or number")
  .option("--limit <count>", "how many runs or outputs (default: 20)")
  .addOption(new Option("--run <id>", "this run, with its objects").conflicts(["trigger", "limit", "only", "holding"]))
  .addHelpText(
    "after",
    examples("history --trigger Daily --limit 5", "history --only dbo.orders --holding 2024-03-03"),
  );

command("verify", "compare the sources with what was published", async () => (await import("./verify")).verify)
  .option("--trigger <name>", "only this trigger's objects")
  .option(...ONLY)
  .option("--from <watermark>", "of a delta, only the rows above this watermark")
  .option("--repair", "copy the rows that are missing")
  .option("--strict", "fail for repeated and outdated rows too")
  .addHelpText("after", examples("verify", "verify --repair --only 7 --from 2024-06-01"));

command("cancel", "stop a run, and leave it ready for a retry", async () => (await import("./cancel")).cancel)
  .option("--trigger <name>", "this trigger's running run")
  .addOption(new Option("--run <id>", "this run instead, as status and history name it").conflicts("trigger"))
  .addHelpText("after", examples("cancel --trigger Daily"));

command(
  "accept-schema",
  "accept the change of source columns that stopped an object",
  async () => (await import("./accept-schema")).acceptSchema,
)
  .requiredOption(...ONLY)
  .addHelpText("after", examples("accept-schema --only dbo.orders"));

addObjectCommands(program);
addTaskCommands(program);
addSetupCommands(program);

command("serve", "run the schedules and the HTTP API here, without Azure", async () => (await import("./serve")).serve)
  .option("--port <number>", "the port; 0 takes any that is free", "7071")
  .option("--host <address>", "the address; any but loopback needs a key", "127.0.0.1")
  .option("--key <key>", "the key that requests must send (default: TIDEMARK_API_KEY, which others cannot see)")
  .addHelpText("after", examples("serve", "serve --host 0.0.0.0 --port 8080   # with TIDEMARK_API_KEY set"));

command("prune", "remove old history and abandoned staging", async () => (await import("./prune")).prune)
  .option("--dry-run", "say what would be removed, and remove nothing")
  .addHelpText("after", examples("prune --dry-run"));

command("migrate", "create or update the ledger", async () => (await import("./migrate")).migrate)
  .option("--print", "print the SQL for a DBA, and change nothing")
  .addHelpText("after", examples("migrate", "migrate --print > ledger.sql"));

command("demo", "try Tidemark on a small shop database", async () => (await import("./demo")).demo)
  .option("--folder <path>", "where to put the database and the files", "tidemark-demo")
  .addHelpText("after", examples("demo", "demo --folder shop"));

function usageProblem({ code, message }: CommanderError): string {
  if (code !== "commander.help") return message.replace(/^error: /, "").replaceAll("\n", " ");
  const group = program.commands.find((command) => command.name() === program.args[0]) ?? program;
  return `Name a command: ${group.commands.map((command) => command.name()).join(", ")}.`;
}

program.parseAsync().catch((cause) => {
  const isUsage = cause instanceof CommanderError;
  if (isUsage && cause.exitCode === 0) return;
  const error = isUsage ? usageProblem(cause) : messageOf(cause);
  // Commander has already written its own errors to stderr.
  present(
    { json: { error }, error: isUsage ? undefined : error, exitCode: EXIT_REFUSED },
    process.argv.includes("--json"),
  );
});

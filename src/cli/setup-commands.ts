import { type Command, Option } from "commander";
import { SHORTHAND_HELP } from "../connectors/shorthand-help";
import { FORMAT_NAMES } from "../formats/format";
import { commandsOf, examples } from "./commands";

export function addSetupCommands(program: Command): void {
  const command = commandsOf(program);

  command("init", "write a configuration, and create the control table", async () => (await import("./init")).init)
    .option("--source <connection>", "the database to copy from (default: a small sample)")
    .option("--sink <connection>", "the folder, storage account or database to copy to (default: ./lake)")
    .option("--control <connection>", "the database for the control table (default: ./tidemark.db)")
    .option("--table <name>", "the control table (default: MainControlTable)")
    .addOption(new Option("--format <format>", "of files (default: parquet)").choices(FORMAT_NAMES))
    .addHelpText("after", `\n${SHORTHAND_HELP}\nConnection strings go to .env, never into the configuration.`)
    .addHelpText("after", examples("init", 'init --source "$SHOP" --sink https://account.blob.core.windows.net'));
}

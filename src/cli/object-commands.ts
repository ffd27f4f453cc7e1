import type { Command } from "commander";
import { commandsOf, examples, ONLY } from "./commands";

export function addObjectCommands(program: Command): void {
  commandsOf(program)(
    "backfill",
    "copy a past range of a delta in steps, leaving its watermark",
    async () => (await import("./backfill")).backfill,
  )
    .requiredOption("--from <watermark>", "copy the rows above this watermark")
    .requiredOption("--to <watermark>", "and up to this one")
    .option("--step <size>", "such as 1d or 6h (default: 30d), or 100000 for a number (default: one step)")
    .option(...ONLY)
    .option("--trigger <name>", "this trigger's deltas")
    .option("--force", "add the rows even where the range is loaded already")
    .option("--dry-run", "say what is left to copy, and write nothing")
    .addHelpText(
      "after",
      examples(
        "backfill --only dbo.orders --from 2023-01-01 --to 2024-01-01 --step 7d",
        "backfill --only 7 --from 0 --to 5000000 --step 250000 --dry-run",
      ),
    );

  const group = program.command("watermark").description("show and reset the deltas' watermarks");
  const shows = ["watermark show", "watermark show --only 'sales.*'"];
  const resets = ["watermark reset --only dbo.orders --to 2024-06-01"];
  const command = commandsOf(group.addHelpText("after", examples(...shows, ...resets)));

  command("show", "list the stored watermarks", async () => (await import("./watermark")).show)
    .option("--trigger <name>", "only this trigger's objects")
    .option(...ONLY)
    .addHelpText("after", examples(...shows));

  command("reset", "set one object's watermark, and record that", async () => (await import("./watermark")).reset)
    .requiredOption("--only <object...>", "the object's id or name")
    .requiredOption("--to <watermark>", "the next run copies the rows above this")
    .option("--expect <watermark>", "refuse unless the watermark is still this")
    .addHelpText("after", examples(...resets));
}

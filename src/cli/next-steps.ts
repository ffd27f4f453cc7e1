import type { Flags } from "./outcome";
import { columns, shellWord } from "./text";

/** The words of a command, and what it does. */
export type Step = [words: string, purpose: string];

/** As this user would type it. */
export function commandLine(words: string, { config }: Flags): string {
  const program = process.env.npm_command === "exec" ? "npx tidemark" : "tidemark";
  return `${program} ${words}${config ? ` --config ${shellWord(config)}` : ""}`;
}

export function stepLines(steps: Step[], flags: Flags): string[] {
  const rows = steps.map(([words, purpose]) => [commandLine(words, flags), `# ${purpose}`]);
  return ["Next:", ...columns(rows, "  ")];
}

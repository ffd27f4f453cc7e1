import type { Flags } from "./outcome";
import { asTyped, columns } from "./text";

/** The words of a command, and what it does. */
export type Step = [words: string, purpose: string];

export function stepLines(steps: Step[], flags: Flags): string[] {
  const rows = steps.map(([words, purpose]) => [asTyped(words, flags), `# ${purpose}`]);
  return ["Next:", ...columns(rows, "  ")];
}

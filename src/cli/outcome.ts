export const EXIT_FAILED = 1;
export const EXIT_REFUSED = 2;

export interface Flags {
  config?: string;
  json?: boolean;
}

/** What a command has to say, for programs and for people. */
export interface Outcome {
  json: object;
  lines?: string[];
  /** For stderr. */
  error?: string;
  exitCode?: number;
}

/** Names and causes come from tables, and must not be able to steer the terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, " ");
}

export function progress(line: string): void {
  console.error(printable(line));
}

export function present({ json, lines = [], error, exitCode = 0 }: Outcome, asJson = false): void {
  if (error) progress(error);
  if (asJson) console.log(JSON.stringify(json, null, 2));
  else if (lines.length > 0) console.log(printable(lines.join("\n")));
  process.exitCode = exitCode;
}

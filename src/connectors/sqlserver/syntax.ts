import type { Part, Syntax } from "../scripts/script";
import { isCode, STANDARD_QUOTES, type Token } from "../scripts/tokens";

const GO = /^go(?: (\d+))?(?: ;)?$/i;

/** The tokens of each line. A string or a comment belongs to the line on which it starts. */
function* lines(tokens: Token[]): Iterable<Token[]> {
  let start = 0;
  for (const [index, { kind, text }] of tokens.entries()) {
    if (kind !== "space" || !text.includes("\n")) continue;
    yield tokens.slice(start, index + 1);
    start = index + 1;
  }
  yield tokens.slice(start);
}

/** As in sqlcmd and SSMS, a line that holds only GO ends a batch, and `GO 5` runs it five times. */
function splitAtGo(tokens: Token[]): Part[] {
  const parts: Part[] = [];
  let batch: Token[][] = [];
  for (const line of lines(tokens)) {
    const code = line.filter(isCode);
    const go = GO.exec(code.map(({ text }) => text).join(" "));
    if (!go) {
      batch.push(line);
      continue;
    }
    const times = Number(go[1] ?? 1);
    if (times < 1) throw new Error(`has GO 0 on line ${code[0]?.line}. Give a count of 1 or more`);
    parts.push({ tokens: batch.flat(), times });
    batch = [];
  }
  return [...parts, { tokens: batch.flat(), times: 1 }];
}

export const sqlServerSyntax: Syntax = {
  quoted: [...STANDARD_QUOTES, /\[[^\]]*(?:\]\][^\]]*)*\]?/y],
  nestedComments: true,
  split: splitAtGo,
};

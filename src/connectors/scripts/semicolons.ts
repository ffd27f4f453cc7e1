import type { Part } from "./script";
import { isCode, type Token } from "./tokens";

const BEGINS = /^(begin( deferred| immediate| exclusive)?( work| transaction)?|start transaction)$/;
const COMMITS = /^(commit|end)( work| transaction)?$/;
const CONTROLS = /^(begin|start transaction|commit|end|abort|prepare transaction|rollback(?!( \w+)? to))( |$)/;
const WORDS_THAT_TELL = 6;

/** A statement's first words, in lower case. */
export function opening({ tokens }: Part): string {
  const words = tokens.filter(isCode).slice(0, WORDS_THAT_TELL);
  return words.map(({ text }) => text.toLowerCase()).join(" ");
}

/** A BEGIN and a COMMIT round the whole script ask for what the task does anyway. Any others would undo that. */
function insideOneTransaction(parts: Part[]): Part[] {
  const openings = parts.map(opening);
  const wrapped = BEGINS.test(openings[0] ?? "") && COMMITS.test(openings.at(-1) ?? "");
  const inner = wrapped ? parts.slice(1, -1) : parts;
  const control = inner.find((part) => CONTROLS.test(opening(part)))?.tokens.find(isCode);
  if (!control) return inner;
  throw new Error(
    `has ${control.text.toUpperCase()} on line ${control.line}, but the task runs in a transaction of its own. ` +
      "Remove it, or set transaction: false",
  );
}

/**
 * Splits a script at its semicolons, except those in parentheses or in a body of statements. `opensBody` is given a
 * statement's words so far, in lower case. A body lasts until an END that stands where a statement could.
 */
export function splitAtSemicolons(
  tokens: Token[],
  transactional: boolean,
  opensBody: (words: string[]) => boolean,
): Part[] {
  const parts: Part[] = [];
  let [start, depth, inBody, atBodyStatement] = [0, 0, false, false];
  let words: string[] = [];
  const cut = (end: number): void => {
    if (words.length > 0) parts.push({ tokens: tokens.slice(start, end), times: 1 });
    [start, words] = [end + 1, []];
  };
  for (const [index, token] of tokens.entries()) {
    if (!isCode(token)) continue;
    const word = token.text.toLowerCase();
    if (word === ";" && depth <= 0 && !inBody) {
      cut(index);
      continue;
    }
    words.push(word);
    depth += Number(word === "(") - Number(word === ")");
    const opens: boolean = !inBody && depth === 0 && opensBody(words);
    inBody = opens || (inBody && !(atBodyStatement && word === "end"));
    atBodyStatement = opens || word === ";";
  }
  cut(tokens.length);
  return transactional ? insideOneTransaction(parts) : parts;
}

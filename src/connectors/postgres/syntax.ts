import type { Syntax } from "../scripts/script";
import { splitAtSemicolons } from "../scripts/semicolons";
import { STANDARD_QUOTES } from "../scripts/tokens";

const WITH_ESCAPES = /e'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'?/isy;
const DOLLAR_QUOTED = /(\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$).*?(?:\1|$)/sy;

function opensBody(words: string[]): boolean {
  return words[0] === "create" && words.at(-2) === "begin" && words.at(-1) === "atomic";
}

export const postgresSyntax: Syntax = {
  quoted: [WITH_ESCAPES, DOLLAR_QUOTED, ...STANDARD_QUOTES],
  nestedComments: true,
  split: (tokens, transactional) => splitAtSemicolons(tokens, transactional, opensBody),
};

import type { Syntax } from "../scripts/script";
import { splitAtSemicolons } from "../scripts/semicolons";
import { STANDARD_QUOTES } from "../scripts/tokens";

function opensBody(words: string[]): boolean {
  return words.length <= 3 && /^create (temp |temporary )?trigger$/.test(words.join(" "));
}

export const sqliteSyntax: Syntax = {
  quoted: [...STANDARD_QUOTES, /`[^`]*`?/y, /\[[^\]]*\]?/y],
  nestedComments: false,
  split: (tokens, transactional) => splitAtSemicolons(tokens, transactional, opensBody),
};

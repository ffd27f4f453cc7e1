import type { Part, Syntax } from "../scripts/script";
import { opening, splitAtSemicolons } from "../scripts/semicolons";
import { isCode, STANDARD_QUOTES } from "../scripts/tokens";

function opensBody(words: string[]): boolean {
  return words.length <= 3 && /^create (temp |temporary )?trigger$/.test(words.join(" "));
}

const TURNS_OFF_KEYS = /^pragma (\w+ \. )?foreign_keys [=(] (?!['"]?(on|1|true|yes)\b)/;

/** The usual way to rebuild a table begins so. Were it ignored, dropping the old table would cascade. */
function refuseIgnoredPragma(parts: Part[]): void {
  const pragma = parts.find((part) => TURNS_OFF_KEYS.test(opening(part)))?.tokens.find(isCode);
  if (!pragma) return;
  throw new Error(
    `turns foreign_keys off on line ${pragma.line}, which SQLite ignores inside the task's transaction. Set transaction: false`,
  );
}

export const sqliteSyntax: Syntax = {
  quoted: [...STANDARD_QUOTES, /`[^`]*`?/y, /\[[^\]]*\]?/y],
  nestedComments: false,
  split(tokens, transactional) {
    if (transactional) refuseIgnoredPragma(splitAtSemicolons(tokens, false, opensBody));
    return splitAtSemicolons(tokens, transactional, opensBody);
  },
};

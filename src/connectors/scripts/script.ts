import { digest } from "../../model/digest";
import { isCode, type Lexicon, type Parameter, type Token, tokenize } from "./tokens";

/** What is sent to the database in one piece, and how many times. */
export interface Part {
  tokens: Token[];
  times: number;
}

/** How an engine's scripts are written. It needs no driver, so a script is checked when the configuration loads. */
export interface Syntax extends Lexicon {
  split(tokens: Token[], transactional: boolean): Part[];
}

export interface Statement {
  line: number;
  times: number;
  pieces: (string | { parameter: Parameter })[];
  /** It holds something like `:name` that is no parameter, which may be why it fails. */
  hasStrayName: boolean;
}

export interface Script {
  statements: Statement[];
  transactional: boolean;
  /** The same however the text is indented and wrapped. */
  digest: string;
}

/** What comes along when text is copied from a web page, or files are joined. */
const INVISIBLE = /[\u00a0\u200b\ufeff]/;

function trimmed(tokens: Token[]): Token[] {
  return tokens.slice(tokens.findIndex(isCode), tokens.findLastIndex(isCode) + 1);
}

function toStatement({ tokens, times }: Part): Statement {
  const pieces: Statement["pieces"] = [""];
  const first = tokens.findIndex(({ kind }) => kind !== "space");
  for (const { kind, text } of tokens.slice(first)) {
    if (kind === "parameter") pieces.push({ parameter: text.slice(1).toLowerCase() as Parameter }, "");
    else pieces[pieces.length - 1] += text;
  }
  const hasStrayName = /[\s(,=]:[a-z]/i.test(
    tokens.map(({ kind, text }) => (["word", "mark"].includes(kind) ? text : " ")).join(""),
  );
  return { line: tokens.find(isCode)?.line ?? 1, times, pieces, hasStrayName };
}

/** Throws what is wrong with the script, worded to follow its name. */
export function parseScript(text: string, syntax: Syntax, transactional: boolean): Script {
  const tokens = tokenize(text.replace(/\r\n?/g, "\n"), syntax);
  const pasted = tokens.find((token) => token.kind === "word" && INVISIBLE.test(token.text));
  if (pasted) throw new Error(`has a no-break or invisible space on line ${pasted.line}. Type an ordinary one`);
  const parts = syntax.split(tokens, transactional).filter((part) => part.tokens.some(isCode));
  if (parts.length === 0) throw new Error("holds no SQL statement. Write one");
  const essence = parts.map(({ tokens, times }) => [
    times,
    trimmed(tokens)
      .map((token) => (isCode(token) ? token.text : "\0"))
      .join("")
      .replace(/\0+/g, " \0"),
  ]);
  return { statements: parts.map(toStatement), transactional, digest: digest(essence) };
}

/** The statement's SQL, with each parameter as `spell` writes it. */
export function render({ pieces }: Statement, spell: (parameter: Parameter) => string): string {
  return pieces.map((piece) => (typeof piece === "string" ? piece : spell(piece.parameter))).join("");
}

import { type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";

const MOST_LEVELS = 100;
const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };

/** Its message never quotes the text, which may hold a secret. */
export class JsonFault extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** The parser recurses, and would overflow the stack. */
function checkDepth(text: string): void {
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > MOST_LEVELS) throw new JsonFault(`more than ${MOST_LEVELS} levels of brackets`, offset);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave }, LENIENT);
}

/** JSON as people edit it, with comments and trailing commas. Undefined if there is none. */
export function parseJson(written: string): Node | undefined {
  // Blanking a byte order mark, not cutting it, keeps every offset right.
  const text = written.replace(/^\uFEFF/, " ");
  if (text.length > MOST_LEVELS) checkDepth(text);
  const errors: ParseError[] = [];
  const node = parseTree(text, errors, LENIENT);
  const [fault] = errors;
  if (!fault) return node;
  const words = printParseErrorCode(fault.error).replace(/(?<=.)[A-Z]/g, " $&");
  throw new JsonFault(words.toLowerCase(), fault.offset);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value below these keys, in any letter case, as Azure reads them. */
export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((outer, key) => {
    if (!isRecord(outer)) return undefined;
    if (Object.hasOwn(outer, key)) return outer[key];
    return Object.entries(outer).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1];
  }, value);
}

/** Text, a number or a boolean, as text. Undefined if it is empty, or anything else. */
export function textAt(value: unknown, ...keys: string[]): string | undefined {
  const found = at(value, ...keys);
  return (["string", "number", "boolean"].includes(typeof found) && String(found).trim()) || undefined;
}

export function listAt(value: unknown, ...keys: string[]): unknown[] {
  const found = at(value, ...keys);
  return Array.isArray(found) ? found : [];
}

export function entriesAt(value: unknown, ...keys: string[]): [string, unknown][] {
  const found = at(value, ...keys);
  return isRecord(found) ? Object.entries(found) : [];
}

/** The same shape, with each text replaced. */
export function mapTexts(
  value: unknown,
  replace: (text: string, path: string[]) => unknown,
  path: string[] = [],
): unknown {
  if (typeof value === "string") return replace(value, path);
  if (value === null || typeof value !== "object") return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, mapTexts(inner, replace, [...path, key])]);
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries);
}

import { at } from "../model/json";
import { hole, isKnown, pathOf, spelledOut, UNKNOWN } from "./holes";

/** By name, in lower case. */
export type Functions = Record<string, (...args: unknown[]) => unknown>;

const LONGEST_TEXT = 100_000;
const MOST_LEVELS = 100;
const TOKEN = /\s*('(?:[^']|'')*'|-?\d+(?:\.\d+)?|[A-Za-z_$][\w$]*|\??[.[]|[\](),}])/y;

export function asText(value: unknown): string {
  return typeof value === "object" && value !== null ? UNKNOWN : String(value ?? "");
}

function ifKnown(change: (...texts: string[]) => string): Functions[string] {
  return (...args) => {
    const texts = args.map(asText);
    // Two resources whose names are made of two parameters must stay two.
    return texts.every(isKnown) ? change(...texts) : hole(`changed.${spelledOut(texts[0] ?? "")}`);
  };
}

const TEXT_FUNCTIONS: Functions = {
  concat: (...args) => args.map(asText).join(""),
  format: (form, ...args) => asText(form).replace(/\{(\d+)\}/g, (_, index) => asText(args[index])),
  replace: ifKnown((text = "", from = "", to = "") => text.split(from).join(to)),
  string: asText,
  tolower: ifKnown((text = "") => text.toLowerCase()),
  toupper: ifKnown((text = "") => text.toUpperCase()),
  trim: (text) => asText(text).trim(),
  int: (text) => text,
};

function member(target: unknown, key: unknown): unknown {
  const path = pathOf(target);
  if (path) return hole(`${path}.${pathOf(key) ?? key}`);
  return (Array.isArray(target) ? target[Number(key)] : at(target, String(key))) ?? UNKNOWN;
}

class Unreadable extends Error {}

/** Evaluates as it reads. Pipelines and ARM templates share this grammar, and differ in their functions. */
class Reader {
  constructor(
    private readonly text: string,
    public position: number,
    private readonly functions: Functions,
  ) {}

  take(...wanted: string[]): string | undefined {
    TOKEN.lastIndex = this.position;
    const token = TOKEN.exec(this.text)?.[1];
    if (token === undefined || (wanted.length > 0 && !wanted.includes(token))) return undefined;
    this.position = TOKEN.lastIndex;
    return token;
  }

  need(...wanted: string[]): string {
    const token = this.take(...wanted);
    if (token === undefined) throw new Unreadable();
    return token;
  }

  value(level = 0): unknown {
    if (level > MOST_LEVELS) throw new Unreadable();
    let value = this.term(level);
    for (;;) {
      if (this.take(".", "?.")) value = member(value, this.need());
      else if (this.take("[", "?[")) {
        value = member(value, this.value(level + 1));
        this.need("]");
      } else return typeof value === "string" && value.length > LONGEST_TEXT ? UNKNOWN : value;
    }
  }

  private term(level: number): unknown {
    const token = this.need();
    if (token.startsWith("'")) return token.slice(1, -1).replaceAll("''", "'");
    if (/^(-?\d|(true|false|null)$)/.test(token)) return token === "null" ? null : token;
    this.need("(");
    const args: unknown[] = [];
    if (!this.take(")")) {
      do args.push(this.value(level + 1));
      while (this.need(",", ")") === ",");
    }
    const call = (at(this.functions, token) ?? at(TEXT_FUNCTIONS, token)) as Functions[string] | undefined;
    return call ? call(...args) : UNKNOWN;
  }
}

function orUnknown(read: () => unknown): unknown {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return UNKNOWN;
    throw error;
  }
}

function whole(text: string, functions: Functions): unknown {
  const reader = new Reader(text, 0, functions);
  const value = reader.value();
  return text.slice(reader.position).trim() === "" ? value : UNKNOWN;
}

/** A text of an ARM template, in which `[…]` is an expression. */
export function evaluateTemplateText(text: string, functions: Functions): unknown {
  if (!text.startsWith("[") || !text.endsWith("]")) return text;
  return text.startsWith("[[") ? text.slice(1) : orUnknown(() => whole(text.slice(1, -1), functions));
}

function interpolate(text: string, functions: Functions): string {
  let [result, done] = ["", 0];
  for (let start = text.indexOf("@{"); start >= 0; start = text.indexOf("@{", done)) {
    const reader = new Reader(text, start + 2, functions);
    result += text.slice(done, start) + asText(reader.value());
    reader.need("}");
    done = reader.position;
    if (result.length > LONGEST_TEXT) return UNKNOWN;
  }
  return result + text.slice(done);
}

/** A text of a pipeline, dataset or linked service, in which `@…` and `@{…}` are expressions. */
export function evaluateFactoryText(text: string, functions: Functions): unknown {
  if (text.startsWith("@@")) return text.slice(1);
  return orUnknown(() => (/^@[^{]/.test(text) ? whole(text.slice(1), functions) : interpolate(text, functions)));
}

import { readFileSync } from "node:fs";
import path from "node:path";
import { type Document, isCollection, isNode, isPair, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { codeOf, messageOf, Refusal } from "../model/errors";
import { type Config, type ReportProblem, resolveConfig } from "./config";
import { plainWords, reportIssues } from "./problems";
import { configSchema } from "./schema";

export type Environment = Record<string, string | undefined>;

function readText(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new Refusal(`Cannot read ${file}: ${cause}. Create it, or name another with --config or TIDEMARK_CONFIG.`);
  }
}

/** Variables are filled in after parsing, so that no character in a password can be taken for YAML. */
function fillVariables(value: unknown, at: string[], environment: Environment, report: ReportProblem): unknown {
  if (typeof value === "string") {
    return value.replace(/\$\{([\w.:-]+)\}/g, (_, name: string) => {
      if (!environment[name])
        report(at, `needs ${name}, which is not set. Set it as an environment variable or app setting`);
      return environment[name] ?? "";
    });
  }
  if (value === null || typeof value !== "object") return value;
  const filled = Object.entries(value).map(([key, inner]) => [
    key,
    fillVariables(inner, [...at, key], environment, report),
  ]);
  return Array.isArray(value) ? filled.map(([, inner]) => inner) : Object.fromEntries(filled);
}

/** Where the key at this path stands or, if it is missing, the nearest key above it. */
function offsetOf(document: Document, at: PropertyKey[]): number {
  if (at.length === 0) return 0;
  const parent = at.length === 1 ? document.contents : document.getIn(at.slice(0, -1), true);
  const items: unknown[] = isCollection(parent) ? parent.items : [];
  const pair = items.filter(isPair).find(({ key }) => isScalar(key) && String(key.value) === at.at(-1));
  return (isNode(pair?.key) ? pair.key.range?.[0] : undefined) ?? offsetOf(document, at.slice(0, -1));
}

const QUOTING_HELP = "Check the indentation, and put quotes round a value that holds any of * : # { }";

/** Reads and checks tidemark.yaml. A refusal lists every problem of the first kind found, each with its line. */
export function loadConfig(given: string, environment: Environment): Config {
  const file = path.resolve(given);
  const text = readText(file);
  if (text.includes("\0")) throw new Refusal(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });

  const problems: string[] = [];
  const reportAt = (offset: number, problem: string): void => {
    problems.push(`${file}:${lineCounter.linePos(offset).line || 1}: ${problem}.`);
  };
  const report: ReportProblem = (at, problem) =>
    reportAt(offsetOf(document, at), `${at.join(".") || "the file"} ${problem}`);
  const checked = <T>(result: T): NonNullable<T> => {
    if (problems.length > 0) throw new Refusal(problems.join("\n"));
    return result as NonNullable<T>;
  };

  // The parser's messages can quote the text, which may be a secret, so only its code is shown.
  const [fault] = document.errors;
  if (fault)
    reportAt(
      fault.pos[0],
      `this is not valid YAML (${fault.code.toLowerCase().replaceAll("_", " ")}). ${QUOTING_HELP}`,
    );
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) reportAt(alias.range?.[0] ?? 0, `a value starts with *. ${QUOTING_HELP}`);
    },
  });
  const values = checked(document).toJS();
  const parsed = configSchema.safeParse(checked(fillVariables(values ?? {}, [], environment, report)), {
    error: plainWords,
  });
  reportIssues(parsed.error?.issues ?? [], report);
  return checked(resolveConfig(file, checked(parsed.data), report));
}

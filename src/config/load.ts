import { readFileSync } from "node:fs";
import path from "node:path";
import { type Document, isCollection, isNode, isPair, isScalar, LineCounter, parseDocument } from "yaml";
import { codeOf, messageOf, Refusal } from "../model/errors";
import { type Config, type ReportProblem, resolveConfig } from "./config";
import { reportFoldedComments } from "./folded-sql";
import { keyPath, plainWords, reportIssues } from "./problems";
import { configSchema } from "./schema";
import { namesSecret } from "./secrets";
import { reportSyntax } from "./syntax";

export type Environment = Record<string, string | undefined>;

const VARIABLE = /\$\{ *([\w.:-]+) *\}/g;
const NAME_ANOTHER = "Name the configuration file with --config or TIDEMARK_CONFIG";
const UNREADABLE: Record<string, string> = {
  ENOENT: "there is no such file. Create it, or name another with --config or TIDEMARK_CONFIG",
  EISDIR: `it is a folder. ${NAME_ANOTHER}`,
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8 text. Save it as UTF-8",
};

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const problem = UNREADABLE[codeOf(error) ?? ""] ?? `${messageOf(error)}. ${NAME_ANOTHER}`;
    throw new Refusal(`Cannot read ${file}: ${problem}.`);
  }
}

/** Variables are filled in after parsing, so that no character in a password can be taken for YAML. */
function fillVariables(value: unknown, at: string[], environment: Environment, report: ReportProblem): unknown {
  if (typeof value === "string") {
    return value.replace(VARIABLE, (_, name: string) => {
      if (!environment[name])
        report(at, `needs ${name}, which is not set. Set it as an environment variable or app setting`);
      // App Service passes on a reference that it could not resolve as it stands.
      if (environment[name]?.startsWith("@Microsoft.KeyVault("))
        report(at, `needs ${name}, whose Key Vault reference was not resolved. Let the app's identity read the secret`);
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

/** Reads and checks tidemark.yaml. A refusal lists every problem of the first kind found, each with its line. */
export function loadConfig(given: string, environment: Environment): Config {
  const file = path.resolve(given);
  // YAML allows a lone CR as a line end, but the parser does not.
  const text = readText(file).replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  // Its warnings, which it would print, quote the text.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });

  const problems: string[] = [];
  const reportAt = (offset: number, problem: string): void => {
    problems.push(`${file}:${lineCounter.linePos(offset).line || 1}: ${problem}.`);
  };
  const report: ReportProblem = (at, problem) => reportAt(offsetOf(document, at), `${keyPath(at)} ${problem}`);
  const checked = <T>(result: T): NonNullable<T> => {
    if (problems.length > 0) throw new Refusal(problems.join("\n"));
    return result as NonNullable<T>;
  };

  reportSyntax(text, document, reportAt);
  reportFoldedComments(text, checked(document), report);
  const values = checked(document).toJS();
  const parsed = configSchema.safeParse(checked(fillVariables(values ?? {}, [], environment, report)), {
    error: plainWords,
    reportInput: true,
  });
  reportIssues(parsed.error?.issues ?? [], report);
  const secrets = [...text.matchAll(VARIABLE)].flatMap(
    ([, name = ""]) => (namesSecret(name) && environment[name]) || [],
  );
  return checked({ ...resolveConfig(file, checked(parsed.data), report), secrets });
}

import type { z } from "zod";
import { listed } from "../model/errors";
import type { ReportProblem } from "./config";
import { mayHoldSecret } from "./secrets";

const EXPECTED: Record<string, string> = {
  object: "a set of keys and values",
  record: "a set of keys and values",
  string: "text. Put quotes round it",
  array: "a list",
};

/** Zod's findings in plain words. No value is repeated, since any may be a secret. */
export function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is missing. Add it";
  if (issue.input === null) return "has no value. Give it one";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${EXPECTED[issue.expected] ?? `a ${issue.expected}`}`;
    case "invalid_value":
      return `must be one of: ${listed(issue.values.map(String))}`;
    case "invalid_union":
      return Array.isArray(issue.options) ? `must be one of: ${listed(issue.options.map(String))}` : undefined;
    case "too_small":
      return "is empty. Give it a value";
    case "invalid_key":
      return "is not a usable name. Give it 1 to 200 characters";
    case "unrecognized_keys": {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      return `is not a known key. ${known.length > 0 ? `Use one of: ${listed(known)}` : "Remove it"}`;
    }
    default:
      return undefined;
  }
}

/** Broken quoting can turn a connection string into a key. */
export function keyPath(at: PropertyKey[]): string {
  return at.map((key) => (mayHoldSecret(String(key)) ? "***" : String(key))).join(".") || "the file";
}

export function reportIssues(issues: z.core.$ZodIssue[], report: ReportProblem): void {
  for (const issue of issues) {
    if (issue.code !== "unrecognized_keys") {
      report(issue.path, issue.message);
      continue;
    }
    for (const key of issue.keys) {
      // Inside { }, a comma ends an unquoted value, and the rest of a password becomes a key without one.
      if (/^(connection|shadow)/.test(String(issue.path[0])) && issue.input?.[key] === null)
        report(issue.path, "has a key without a value. Remove it, or put quotes round a value that holds a comma");
      else report([...issue.path, key], issue.message);
    }
  }
}

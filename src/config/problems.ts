import type { z } from "zod";
import { listed } from "../model/errors";
import type { ReportProblem } from "./config";

const EXPECTED: Record<string, string> = {
  object: "a set of keys and values",
  record: "a set of keys and values",
  string: "text",
  array: "a list",
};

/** Zod's findings in plain words. No value is repeated, since any may be a secret. */
export function plainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is missing. Add it";
  switch (issue.code) {
    case "invalid_type":
      return `must be ${EXPECTED[issue.expected] ?? `a ${issue.expected}`}`;
    case "invalid_value":
      return `must be one of: ${listed(issue.values.map(String))}`;
    case "invalid_union":
      return Array.isArray(issue.options) ? `must be one of: ${listed(issue.options.map(String))}` : undefined;
    case "too_small":
      return "is empty. Give it a value";
    case "unrecognized_keys":
      return `is not a known key. Use one of: ${listed(Object.keys((issue.inst as z.ZodObject).shape))}`;
    default:
      return undefined;
  }
}

export function reportIssues(issues: z.core.$ZodIssue[], report: ReportProblem): void {
  for (const issue of issues) {
    const paths = issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    for (const path of paths) report(path, issue.message);
  }
}

import type { z } from "zod";
import { plainWords, reportIssues } from "../config/problems";
import { Refusal } from "../model/errors";
import { findByName } from "../model/names";

export const LONGEST_BODY = 1_000_000;

function parseJson(body: string, remedy: string): unknown {
  if (body.length > LONGEST_BODY) throw new Refusal(`The body is longer than ${LONGEST_BODY} characters. ${remedy}.`);
  try {
    return JSON.parse(body);
  } catch {
    throw new Refusal(`The body is not JSON. ${remedy}.`);
  }
}

/** Keys may be in any letter case. Null and "" mean "not given", which is how ADF and Logic Apps send that. */
function tidy(body: unknown, keys: string[]): unknown {
  if (typeof body !== "object" || body === null || Array.isArray(body)) return body;
  const given = new Map<string, unknown>();
  for (const [spelt, value] of Object.entries(body).filter(([, value]) => value !== null && value !== "")) {
    const key = findByName(keys, spelt, String) ?? spelt;
    if (given.has(key)) throw new Refusal(`${key} is given twice, in different letter case. Remove one.`);
    given.set(key, value);
  }
  return Object.fromEntries(given);
}

export function parseBody<Schema extends z.ZodObject>(schema: Schema, body: string, remedy: string): z.output<Schema> {
  const { data, error } = schema.safeParse(tidy(parseJson(body, remedy), Object.keys(schema.shape)), {
    error: plainWords,
  });
  if (error) {
    const problems: string[] = [];
    reportIssues(error.issues, (path, problem) => problems.push(`${path.join(".") || "The body"} ${problem}.`));
    throw new Refusal(problems.join(" "));
  }
  return data;
}

export function parseOptionalBody<Schema extends z.ZodObject>(schema: Schema, body: string): z.output<Schema> {
  return parseBody(schema, body.trim() || "{}", "Send a JSON object, or no body");
}

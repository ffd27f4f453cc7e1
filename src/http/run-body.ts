import { z } from "zod";
import { plainWords, reportIssues } from "../config/problems";
import { Refusal } from "../model/errors";
import { findByName } from "../model/names";
import type { RunRequest } from "../operations/orders";

const LONGEST_BODY = 1_000_000;
const EXAMPLE = 'Send JSON such as { "TriggerName": "Daily" }';

const id = z.union([z.number(), z.string()]);
const runBody = z.strictObject({
  TriggerName: z.string().trim().min(1).max(200),
  TargetTriggerTimestamp: z.string().optional(),
  WaterMarkIncrement: z.unknown().optional(),
  Only: z.union([z.array(id), id.transform((one) => [one])], { error: "must be a list of ids" }).optional(),
  Force: z.union([z.boolean(), z.stringbool()], { error: "must be true or false" }).optional(),
});

function parseJson(body: string): unknown {
  if (body.length > LONGEST_BODY) throw new Refusal(`The body is longer than ${LONGEST_BODY} characters. ${EXAMPLE}.`);
  try {
    return JSON.parse(body);
  } catch {
    throw new Refusal(`The body is not JSON. ${EXAMPLE}.`);
  }
}

/** Keys may be in any letter case. Null and "" mean "not given", which is how ADF and Logic Apps send that. */
function tidy(body: unknown): unknown {
  if (typeof body !== "object" || body === null || Array.isArray(body)) return body;
  const given = new Map<string, unknown>();
  for (const [spelt, value] of Object.entries(body).filter(([, value]) => value !== null && value !== "")) {
    const key = findByName(Object.keys(runBody.shape), spelt, String) ?? spelt;
    if (given.has(key)) throw new Refusal(`${key} is given twice, in different letter case. Remove one.`);
    given.set(key, value);
  }
  return Object.fromEntries(given);
}

export function parseRunBody(body: string): RunRequest {
  const { data, error } = runBody.safeParse(tidy(parseJson(body)), { error: plainWords });
  if (error) {
    const problems: string[] = [];
    reportIssues(error.issues, (path, problem) => problems.push(`${path.join(".") || "The body"} ${problem}.`));
    throw new Refusal(problems.join(" "));
  }
  return {
    triggerName: data.TriggerName,
    timestamp: { label: "TargetTriggerTimestamp", value: data.TargetTriggerTimestamp },
    increment: { label: "WaterMarkIncrement", value: data.WaterMarkIncrement },
    only: { label: "Only", value: data.Only },
    force: data.Force,
  };
}

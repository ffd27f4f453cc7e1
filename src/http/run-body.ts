import { z } from "zod";
import { yesOrNo } from "../config/values";
import type { RunRequest } from "../operations/orders";
import { parseBody } from "./body";

const EXAMPLE = 'Send JSON such as { "TriggerName": "Daily" }';

const id = z.union([z.number(), z.string()]);
const runBody = z.strictObject({
  TriggerName: z.string().trim().min(1).max(200),
  TargetTriggerTimestamp: z.string().optional(),
  WaterMarkIncrement: z.unknown().optional(),
  Only: z
    .union([z.array(id), id.transform((one) => [one])], { error: "must be a list of ids, names or patterns" })
    .optional(),
  Force: yesOrNo.optional(),
});

export function parseRunBody(body: string): RunRequest {
  const data = parseBody(runBody, body, EXAMPLE);
  return {
    triggerName: data.TriggerName,
    timestamp: { label: "TargetTriggerTimestamp", value: data.TargetTriggerTimestamp },
    increment: { label: "WaterMarkIncrement", value: data.WaterMarkIncrement },
    only: { label: "Only", value: data.Only },
    force: data.Force,
  };
}

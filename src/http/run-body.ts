import { z } from "zod";
import { yesOrNo } from "../config/values";
import type { BackfillRequest } from "../operations/backfill";
import type { RunRequest } from "../operations/orders";
import { parseBody } from "./body";
import { CHOICE, choiceOfBody, triggerName, watermark } from "./fields";

const runBody = z.strictObject({
  ...CHOICE,
  TriggerName: triggerName,
  TargetTriggerTimestamp: z.string().optional(),
  WaterMarkIncrement: z.unknown().optional(),
  Force: yesOrNo.optional(),
});
const backfillBody = z.strictObject({
  ...CHOICE,
  From: watermark,
  To: watermark,
  Step: watermark.optional(),
  Force: yesOrNo.optional(),
});

export function parseRunBody(body: string): RunRequest {
  const data = parseBody(runBody, body, 'Send JSON such as { "TriggerName": "Daily" }');
  return {
    ...choiceOfBody(data),
    triggerName: data.TriggerName,
    timestamp: { label: "TargetTriggerTimestamp", value: data.TargetTriggerTimestamp },
    increment: { label: "WaterMarkIncrement", value: data.WaterMarkIncrement },
    force: data.Force,
  };
}

export function parseBackfillBody(body: string): BackfillRequest {
  const data = parseBody(
    backfillBody,
    body,
    'Send JSON such as { "Only": 7, "From": "2024-01-01", "To": "2024-06-01" }',
  );
  return {
    ...choiceOfBody(data),
    from: { label: "From", value: data.From },
    to: { label: "To", value: data.To },
    step: { label: "Step", value: data.Step },
    force: data.Force,
  };
}

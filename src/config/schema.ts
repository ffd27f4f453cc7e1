import { CronExpressionParser } from "cron-parser";
import { z } from "zod";
import { connectionSettings } from "../connectors/registry";
import { FORMAT_NAMES } from "../formats/format";
import { parseDuration, parseIncrement, SECONDS_PER_DAY } from "../model/durations";
import { messageOf } from "../model/errors";
import { parseTableName, type TableName } from "../model/names";
import { DRIFT_POLICIES } from "../model/schema-changes";
import { isZone, NOT_A_ZONE } from "../model/zones";

/** A value that `parse` reads; what it throws becomes the problem reported. */
function parsedBy<T>(parse: (text: string) => T): z.ZodType<T, string | number> {
  // A missing value is left to the general message for that.
  const error = ({ input }: { input?: unknown }): string | undefined =>
    input === undefined ? undefined : "must be text or a number";
  return z.union([z.string(), z.number()], { error }).transform((value, context) => {
    try {
      return parse(String(value).trim());
    } catch (problem) {
      context.addIssue({ code: "custom", message: messageOf(problem) });
      return z.NEVER;
    }
  });
}

function reject(problem: string): never {
  throw new Error(problem);
}

function count(most: number): z.ZodType<number, string | number> {
  return parsedBy((text) =>
    /^\d+$/.test(text) && +text >= 1 && +text <= most ? +text : reject(`must be a whole number from 1 to ${most}`),
  );
}

export function parseTimeout(text: string): number {
  const seconds = parseDuration(text) ?? 0;
  return seconds >= 1 && seconds <= 7 * SECONDS_PER_DAY
    ? seconds
    : reject("must be a duration from 1s to 7d, such as 30m");
}

function parseRetention(text: string): number {
  const seconds = parseDuration(text) ?? 0;
  return seconds >= SECONDS_PER_DAY && seconds <= 20_000 * SECONDS_PER_DAY
    ? seconds
    : reject("must be a duration from 1d to 20000d, such as 400d");
}

function parseSlotSize(text: string): number {
  const seconds = parseDuration(text) ?? 0;
  return seconds > 0 && SECONDS_PER_DAY % seconds === 0
    ? seconds
    : reject("must divide a day evenly, as 1d, 8h and 15m do");
}

function parseSchedule(text: string): string {
  const help = 'Write five or six cron fields, such as "0 0 3 * * *" for 03:00 each day';
  if (![5, 6].includes(text.split(/\s+/).length) || /\bH\b/.test(text)) reject(`is not a schedule. ${help}`);
  try {
    CronExpressionParser.parse(text, { tz: "UTC" }).prev();
  } catch (error) {
    reject(`is not a schedule (${messageOf(error)}). ${help}`);
  }
  return text;
}

function firingsPerDay(schedule: string): number {
  const { second, minute, hour } = CronExpressionParser.parse(schedule).fields;
  return second.values.length * minute.values.length * hour.values.length;
}

/** `text` keeps a seventh fractional digit and an offset, which a timestamp in microseconds drops. */
export const TIME_FORMS = ["microseconds", "text"] as const;
export type TimeForm = (typeof TIME_FORMS)[number];

const name = z.string().min(1);
const yesOrNo = z.union([z.boolean(), z.stringbool()], { error: "must be true or false" });

const control = z.strictObject({
  connection: name,
  table: parsedBy((text): TableName => parseTableName(text) ?? reject("must be a name such as dbo.MainControlTable")),
  migrate: z.enum(["auto", "manual"]).default("auto"),
  ledgerPrefix: z
    .string()
    .regex(/^[a-z][a-z0-9_]{0,29}$/, { error: "must be up to 30 lower-case letters, digits and underscores" })
    .default("tidemark_"),
  lease: parsedBy(parseTimeout).prefault("60s"),
  retention: parsedBy(parseRetention).prefault("400d"),
});

const pipeline = z.strictObject({
  source: name.optional(),
  sink: name.optional(),
  format: z.enum(FORMAT_NAMES).default("parquet"),
  times: z.enum(TIME_FORMS).default("microseconds"),
  schemaDrift: z.enum(DRIFT_POLICIES).default("carry"),
  maxConcurrentCopies: count(100).prefault(20),
  groupSize: count(100).prefault(10),
  timeout: parsedBy(parseTimeout).prefault("12h"),
  stallTimeout: parsedBy(parseTimeout).prefault("30m"),
  deduplicate: yesOrNo.default(false),
});

const trigger = z
  .strictObject({
    pipeline: name.optional(),
    schedule: parsedBy(parseSchedule).optional(),
    timeZone: parsedBy((text) => (isZone(text) ? text : reject(NOT_A_ZONE))).prefault("UTC"),
    slot: parsedBy(parseSlotSize).optional(),
    waterMarkIncrement: parsedBy(parseIncrement).prefault(0),
    select: z.enum(["named", "all"]).default("named"),
    enabled: yesOrNo.default(true),
  })
  .superRefine(({ schedule, slot }, context) => {
    const firings = schedule && slot === undefined ? firingsPerDay(schedule) : 1;
    if (firings === 1) return;
    const message =
      `fires ${firings} times a day but the trigger has no slot, so ${firings - 1} of ${firings} runs would copy nothing. ` +
      "Add a slot such as 1h, or slot: 1d to have later firings retry the day's failures";
    context.addIssue({ code: "custom", path: ["schedule"], message });
  });

/** `Daily:` with nothing after it is YAML for null. */
function section<Entry extends z.ZodType>(entry: Entry): z.ZodType<Record<string, z.output<Entry>>> {
  const emptyIfNull = (value: unknown): unknown => value ?? {};
  return z.preprocess(emptyIfNull, z.record(z.string().min(1).max(200), z.preprocess(emptyIfNull, entry)));
}

export const configSchema = z.strictObject({
  control,
  connections: section(connectionSettings),
  pipelines: section(pipeline),
  triggers: section(trigger).prefault({}),
});

export type ConfigFile = z.output<typeof configSchema>;
export type TriggerSettings = z.output<typeof trigger>;
export const DEFAULT_TRIGGER: TriggerSettings = trigger.parse({});

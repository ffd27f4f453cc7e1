import { CronExpressionParser } from "cron-parser";
import { z } from "zod";
import { parseDuration, SECONDS_PER_DAY } from "../model/durations";
import { messageOf } from "../model/errors";
import { isZone, NOT_A_ZONE } from "../model/zones";

/** A value that `parse` reads; what it throws becomes the problem reported. */
export function parsedBy<T>(parse: (text: string) => T): z.ZodType<T, string | number> {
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

export function reject(problem: string): never {
  throw new Error(problem);
}

export function parseCount(text: string, most: number, least = 1): number {
  return /^\d+$/.test(text) && +text >= least && +text <= most
    ? +text
    : reject(`must be a whole number from ${least} to ${most}`);
}

export function count(most: number, least = 1): z.ZodType<number, string | number> {
  return parsedBy((text) => parseCount(text, most, least));
}

export function parseTimeout(text: string): number {
  const seconds = parseDuration(text) ?? 0;
  return seconds >= 1 && seconds <= 7 * SECONDS_PER_DAY
    ? seconds
    : reject("must be a duration from 1s to 7d, such as 30m");
}

export function parseSlotSize(text: string): number {
  const seconds = parseDuration(text) ?? 0;
  return seconds > 0 && SECONDS_PER_DAY % seconds === 0
    ? seconds
    : reject("must divide a day evenly, as 1d, 8h and 15m do");
}

export function parseSchedule(text: string): string {
  const help = 'Write five or six cron fields, such as "0 0 3 * * *" for 03:00 each day';
  if (![5, 6].includes(text.split(/\s+/).length) || /\bH\b/.test(text)) reject(`is not a schedule. ${help}`);
  try {
    CronExpressionParser.parse(text, { tz: "UTC" }).prev();
  } catch (error) {
    reject(`is not a schedule (${messageOf(error)}). ${help}`);
  }
  return text;
}

export function firingsPerDay(schedule: string): number {
  const { second, minute, hour } = CronExpressionParser.parse(schedule).fields;
  return second.values.length * minute.values.length * hour.values.length;
}

export const name = z.string().min(1);
export const yesOrNo = z.union([z.boolean(), z.stringbool()], { error: "must be true or false" });
export const zone = parsedBy((text) => (isZone(text) ? text : reject(NOT_A_ZONE)));

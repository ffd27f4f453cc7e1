import { DateTime } from "luxon";
import { findIana } from "windows-iana";
import { parseSchedule } from "../config/values";
import { formatDuration, SECONDS_PER_DAY } from "../model/durations";
import { at, listAt, textAt } from "../model/json";
import { isZone } from "../model/zones";
import { isOneOf, type Resource } from "./factory";
import type { Note } from "./findings";

export interface Timing {
  schedule?: string;
  timeZone?: string;
  slot?: string;
}

interface Recurrence {
  minutes: number[];
  hours: number[];
  /** Cron's last three fields. */
  days: string;
}

const WEEK_DAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const MINUTES_PER_DAY = 1_440;
const MINUTES: Record<string, number> = { minute: 1, hour: 60, day: MINUTES_PER_DAY, week: 7 * MINUTES_PER_DAY };

function zoneOf(name = "UTC"): string | undefined {
  return /^[^ ]+$/.test(name) && isZone(name) ? name : findIana(name, "001")[0];
}

/** Every `step`th number below `end`, such that `one` is among them. */
function every(step: number, one: number, end: number): number[] {
  return Array.from({ length: end / step }, (_, index) => (one % step) + index * step);
}

function weekDay(name: unknown): number {
  return WEEK_DAYS.indexOf(String(name).toLowerCase());
}

function daysOfMonth(plan: unknown, start: DateTime, interval: number): string | undefined {
  if (12 % interval !== 0) return undefined;
  const months = interval === 1 ? "*" : every(interval, start.month - 1, 12).map((month) => month + 1);
  const nths = listAt(plan, "monthlyOccurrences").map((entry) => {
    const nth = textAt(entry, "occurrence");
    return weekDay(at(entry, "day")) + (nth === "-1" ? "L" : nth ? `#${nth}` : "");
  });
  const days = listAt(plan, "monthDays").map((day) => (day === -1 ? "L" : day));
  return nths.length > 0 ? `* ${months} ${nths}` : `${days.length > 0 ? days : start.day} ${months} *`;
}

function recurrenceOf(written: unknown, start: DateTime): Recurrence | undefined {
  const frequency = textAt(written, "frequency")?.toLowerCase() ?? "";
  const interval = Number(at(written, "interval"));
  if (!Number.isInteger(interval) || interval < 1) return undefined;
  const plan = at(written, "schedule");
  const given = (key: string): number[] | undefined =>
    listAt(plan, key).length > 0 ? [...new Set(listAt(plan, key).map(Number))].sort((a, b) => a - b) : undefined;
  const minutes = given("minutes") ?? [start.minute];
  // Minutes with no hours mean every hour.
  const hours = given("hours") ?? (given("minutes") ? every(1, 0, 24) : [start.hour]);
  const period = interval * (MINUTES[frequency] ?? Number.NaN);

  if (period < 60)
    return 60 % period
      ? undefined
      : { minutes: every(period, start.minute, 60), hours: every(1, 0, 24), days: "* * *" };
  if (period < MINUTES_PER_DAY) {
    const isEven = period % 60 === 0 && MINUTES_PER_DAY % period === 0;
    return isEven ? { minutes, hours: given("hours") ?? every(period / 60, start.hour, 24), days: "* * *" } : undefined;
  }
  if (period === MINUTES.day) return { minutes, hours, days: "* * *" };
  const weekDays = listAt(plan, "weekDays").map(weekDay);
  if (period === MINUTES.week)
    return { minutes, hours, days: `* * ${weekDays.length > 0 ? weekDays : start.weekday % 7}` };
  const days = frequency === "month" ? daysOfMonth(plan, start, interval) : undefined;
  return days ? { minutes, hours, days } : undefined;
}

function cronOf({ minutes, hours, days }: Recurrence): string | undefined {
  try {
    return parseSchedule(`${minutes.length === 60 ? "*" : minutes} ${hours.length === 24 ? "*" : hours} ${days}`);
  } catch {
    return undefined;
  }
}

/** The longest slot, up to `longest` seconds, that gives each firing one of its own, as each has a run in ADF. */
function slotOf({ minutes, hours }: Recurrence, longest: number): string | undefined {
  const firings = hours.flatMap((hour) => minutes.map((minute) => hour * 60 + minute));
  const sizes = [1_440, 720, 480, 360, 240, 180, 120, 60, 30, 20, 15, 12, 10, 6, 5, 4, 3, 2, 1];
  const gaps = firings.slice(1).map((time, index) => time - (firings[index] as number));
  const seconds = 60 * (sizes.find((size) => size * 60 <= longest && gaps.every((gap) => gap >= size)) ?? 1);
  return seconds === SECONDS_PER_DAY ? undefined : formatDuration(seconds);
}

/** When an ADF trigger fires. `dateStep` is the smallest part of a day that its files' names show. */
export function timingOf({ properties }: Resource, dateStep: number | undefined, note: Note): Timing {
  const type = textAt(properties, "type");
  const isTumbling = isOneOf(type, "TumblingWindowTrigger");
  if (!isOneOf(type, "ScheduleTrigger") && !isTumbling) {
    note(`a ${type} has no schedule here. Have the event call POST /api/runs`);
    return {};
  }
  const written = at(properties, "typeProperties", ...(isTumbling ? [] : ["recurrence"]));
  const timeZone = zoneOf(textAt(written, "timeZone"));
  if (!timeZone) note(`the time zone "${textAt(written, "timeZone")}" is not known. Set timeZone`);
  const start = DateTime.fromISO(textAt(written, "startTime") ?? "", { zone: timeZone ?? "UTC" });
  const recurrence = start.isValid ? recurrenceOf(written, start) : undefined;
  const schedule = recurrence && cronOf(recurrence);
  if (!schedule) {
    const period = `${textAt(written, "frequency")} with interval ${textAt(written, "interval")}`;
    note(
      `${start.isValid ? `its recurrence (${period}) has no cron form` : "its startTime cannot be read"}. Write a schedule`,
    );
  }
  if (textAt(written, "endTime")) note("it has an endTime, and Tidemark's schedules do not end");
  if (isTumbling) {
    note("it is a tumbling window. Of missed windows only the newest runs, and none waits for a delay or a dependency");
    if (dateStep) note("ADF can date files by the window's start, a period before it fires. Tidemark's have the slot");
  } else if (dateStep && timeZone !== "UTC") {
    note(`ADF dates files in UTC unless the pipeline converts the time. Tidemark dates them in ${timeZone}`);
  }
  return { schedule, timeZone, slot: schedule && slotOf(recurrence, dateStep ?? SECONDS_PER_DAY) };
}

export const SECONDS_PER_DAY = 86_400;

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3_600, d: SECONDS_PER_DAY };
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)$/;

/** A lone capital M could mean months. */
const UNIT = /^(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)$/i;

/** The seconds in a text such as `90s`, `15m`, `8 hours` or `-1d`. */
export function parseDuration(text: string): number | undefined {
  const [, amount = "", unit = ""] = /^([^\sa-z]+) ?([a-z]+)$/i.exec(text.trim()) ?? [];
  const seconds = UNIT.test(unit) && unit !== "M" ? UNIT_SECONDS[unit.charAt(0).toLowerCase()] : undefined;
  return seconds && NUMBER.test(amount) ? Math.round(Number(amount) * seconds) : undefined;
}

export function formatDuration(seconds: number): string {
  const [unit, size] = Object.entries(UNIT_SECONDS).findLast(([, size]) => seconds % size === 0) ?? ["s", 1];
  return `${seconds / size}${unit}`;
}

const LONGEST_LOOKBACK_DAYS = 20_000;

/** Turns a `WaterMarkIncrement` (days, or a duration) into the seconds to look back. */
export function parseIncrement(value: unknown): number {
  const given = typeof value === "number" || typeof value === "string" ? String(value) : "";
  // Word processors turn a hyphen into a dash or a minus sign.
  const text = given.trim().replace(/^[–−]/, "-");
  const seconds = parseDuration(NUMBER.test(text) ? `${text}d` : text);
  if (seconds === undefined) throw new Error("must be a number of days, such as -1, or a duration, such as -2h");
  if (seconds > 0) throw new Error(`is positive, which would skip rows. To look back, use -${text.replace("+", "")}`);
  if (seconds < -LONGEST_LOOKBACK_DAYS * SECONDS_PER_DAY) {
    throw new Error(
      `looks back more than ${LONGEST_LOOKBACK_DAYS} days. To copy everything again, reset the watermark`,
    );
  }
  return Math.abs(seconds);
}

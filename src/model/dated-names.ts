/** .NET's letters for the parts of a time, as ADF's formatDateTime has them, and the words of its wizard. */
const PARTS: Record<string, [start: number, end: number]> = {
  year: [0, 4],
  month: [5, 7],
  day: [8, 10],
  hour: [11, 13],
  minute: [14, 16],
  yyyy: [0, 4],
  yy: [2, 4],
  MM: [5, 7],
  M: [5, 7],
  dd: [8, 10],
  d: [8, 10],
  HH: [11, 13],
  H: [11, 13],
  mm: [14, 16],
  ss: [17, 19],
};
const PART = new RegExp(Object.keys(PARTS).join("|"), "g");
const PLACEHOLDER = /\{([^{}]{1,40})\}/g;

/** Whether `{form}` stands for a part of the slot, as `{yyyy-MM-dd}` does. */
export function isDateForm(form: string): boolean {
  const rest = form.replace(PART, "");
  // Alone, one letter is a whole date in the reader's culture to .NET.
  return form.length > 1 && rest !== form && /^[-_./ T]*$/.test(rest);
}

/** A placeholder that was meant for a date but is not one, such as `{YYYY-MM-DD}`, or `{yyyy-mm}` with its minutes. */
export function misspeltDate(text: string): string | undefined {
  return [...text.matchAll(PLACEHOLDER)].find(([, form = ""]) =>
    isDateForm(form) ? /y[^MH]*mm/.test(form) : /^([-_./: T]|[ymdhs]|year|month|day|hour|minute|date)+$/i.test(form),
  )?.[0];
}

export const DATE_HELP = "Write a date as {yyyy}, {MM}, {dd}, {HH} and {mm}, or as {yyyy-MM-dd}";

/** `slot` is `YYYY-MM-DD HH:MM:SS`. Braces that hold anything but a date stay. */
export function fillDates(text: string, slot: string): string {
  const part = (letters: string): string => {
    const digits = slot.slice(...(PARTS[letters] as [number, number]));
    return letters.length === 1 ? String(Number(digits)) : digits;
  };
  return text.replace(PLACEHOLDER, (written, form: string) => (isDateForm(form) ? form.replace(PART, part) : written));
}

/** The smallest part of a day that a name shows, in seconds. Undefined if it has no date. */
export function dateStep(text: string): number | undefined {
  const at = (time: string): string => fillDates(text, `2001-01-01 ${time}`);
  if (at("00:00:00") === text) return undefined;
  if (at("00:01:00") !== at("00:00:00")) return 60;
  return at("01:00:00") !== at("00:00:00") ? 3_600 : 86_400;
}

import fc from "fast-check";
import { formatDuration, parseDuration, parseIncrement } from "../../src/model/durations";
import { formatOffset, parseMoment, utcTicks } from "../../src/model/moments";
import { parseTypedMoment } from "../../src/model/typed-moments";

const SEEDED = { seed: 1, numRuns: 300 };

test.each([
  [" 2024/6/1 ", "2024-06-01"],
  ["20240601", "2024-06-01"],
  ["13.06.2024 3:05", "2024-06-13T03:05"],
  ["06/06/2024", "2024-06-06"],
  ["2024-06-01T03", "2024-06-01T03:00"],
  ["20240601T0305Z", "2024-06-01T03:05Z"],
  ["20240601T030507+0530", "2024-06-01T03:05:07+05:30"],
  ["2024-06-01 03:00 GMT", "2024-06-01T03:00Z"],
  ["2024-06-01T03:00:00,123456789+00:00", "2024-06-01T03:00:00.1234567Z"],
  ["6/13/2024, 12:05:00\u202fAM", "2024-06-13T00:05"],
  ["6/13/2024 12:05:00 PM +09:00", "2024-06-13T12:05+09:00"],
  ["2024-06-01 3pm", "2024-06-01T15:00"],
])("%j is %s", (typed, iso) => {
  expect(parseTypedMoment(typed)).toEqual(parseMoment(iso));
});

test.each([
  ["", "is not a date: write it as"],
  ["yesterday", "is not a date: write it as"],
  ["1717200000", "is not a date: write it as"],
  ["01/06/2024", "ambiguous: write 2024-01-06 or 2024-06-01"],
  ["2023-02-29", "check the month and the day"],
  ["2024-06-01 25:00", "write it as 03:00"],
  ["2024-06-01 13:00 PM", "write it as 03:00"],
  ["2024-06-01 130", "write it as 03:00"],
  ["2024-06-01 3:5", "write it as 03:00"],
  ["2024-06-01 03:00 JST", "write it as 03:00"],
  // A + that a URL turned into a space.
  ["2024-06-01T03:00:00 09:00", "write it as 03:00"],
])("%j is refused", (typed, message) => {
  expect(() => parseTypedMoment(typed)).toThrow(message);
});

test("an instant reads the same at any offset, long or compact", () => {
  const seconds = fc.integer({ min: 0, max: 4_000_000_000 });
  const same = (second, quarters, compact) => {
    const wall = new Date((second + quarters * 900) * 1_000).toISOString().slice(0, 19);
    const typed = (compact ? wall.replace(/[-:]/g, "") : wall) + formatOffset(quarters * 15);
    expect(utcTicks(parseTypedMoment(typed))).toBe(BigInt(second) * 10_000_000n);
  };
  fc.assert(fc.property(seconds, fc.integer({ min: -48, max: 56 }), fc.boolean(), same), SEEDED);
});

test.each(["2M", "2 months", "5ms", "1e3s"])("%s is not a duration", (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test("a formatted duration reads back", () => {
  const readsBack = (seconds) => parseDuration(formatDuration(seconds)) === seconds;
  fc.assert(fc.property(fc.nat(1_000_000), readsBack), SEEDED);
});

test.each([
  [-1, 86_400],
  ["−1", 86_400],
  ["-0.5", 43_200],
  ["-2H", 7_200],
  ["-2 hours", 7_200],
  ["-15min", 900],
  [" -2h ", 7_200],
  [0, 0],
])("the increment %j looks back %d seconds", (value, seconds) => {
  expect(parseIncrement(value)).toBe(seconds);
});

test.each([
  ["+2h", "use -2h"],
  ["-1,5", "must be a number of days"],
  ["", "must be a number of days"],
  [true, "must be a number of days"],
  [-99_999, "reset the watermark"],
])("the increment %j is refused", (value, message) => {
  expect(() => parseIncrement(value)).toThrow(message);
});

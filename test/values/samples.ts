import fc from "fast-check";

// A sample is a `form` and its values, each spelt as CSV must hold it. Nothing here uses the product's code.

export const ROWS = 40;
const SEED = 20240601;

/** NULL, the edge values, and seeded ones for the remaining rows. */
function sample(form, edges, arbitrary) {
  return { form, values: [null, ...edges, ...fc.sample(arbitrary, { seed: SEED, numRuns: ROWS - 1 - edges.length })] };
}

export const oneOf = (form, ...texts) => sample(form, texts, fc.constantFrom(...texts));
export const booleans = () => oneOf("boolean", "true", "false");

function withScale(unscaled, scale) {
  const digits = String(unscaled)
    .replace("-", "")
    .padStart(scale + 1, "0");
  const point = digits.length - scale;
  return `${unscaled < 0n ? "-" : ""}${digits.slice(0, point)}${scale ? "." : ""}${digits.slice(point)}`;
}

function between(min, max, scale) {
  // Either side of where a 32-bit word, a double and a 64-bit word run out.
  const steps = [0n, 1n, 2n ** 32n - 1n, 2n ** 32n, 2n ** 53n + 1n, 2n ** 63n, 2n ** 64n, 2n ** 96n];
  const edges = [min, max, ...steps.flatMap((step) => [step, -step])].filter((edge) => edge >= min && edge <= max);
  const spell = (unscaled) => withScale(unscaled, scale);
  return sample("number", edges.map(spell), fc.bigInt({ min, max }).map(spell));
}

export const bytesAsIntegers = () => between(0n, 255n, 0);
export const signed = (bits, scale = 0) => between(-(2n ** BigInt(bits - 1)), 2n ** BigInt(bits - 1) - 1n, scale);
export const decimals = (digits, scale) => between(1n - 10n ** BigInt(digits), 10n ** BigInt(digits) - 1n, scale);

/** What every engine holds: no NaN, infinity, negative zero or subnormal number. */
export function floats(bits) {
  const [arbitrary, least, most, ...edges] =
    bits === 32
      ? [fc.float, "1.1754944e-38", "3.4028235e+38", "0.0124", "16777216"]
      : [fc.double, "2.2250738585072014e-308", "1.7976931348623157e+308", "0.30000000000000004", "9007199254740992"];
  const normal = arbitrary({ noNaN: true, noDefaultInfinity: true }).filter((value) => Math.abs(value) > Number(least));
  const spell = (value) => (bits === 32 ? value.toPrecision(9) : String(value));
  return sample(`float${bits}`, ["0", "0.1", least, most, `-${most}`, ...edges], normal.map(spell));
}

const AWKWARD = ["", "NULL", " ", '",\r\n', "a ", "\\N", "\\.", "\t\\", "'", "007", "1e3", "\n", "\r"];
const LATIN = fc.constantFrom(..."aZ09 ,\"'\\éÿß€œ");
const ANY = fc.string({ unit: "binary", minLength: 1, maxLength: 1 }).filter((character) => character !== "\0");

export const latinTexts = () => sample("text", AWKWARD, fc.string({ unit: LATIN, maxLength: 20 }));
export const texts = () =>
  sample(
    "text",
    [...AWKWARD, "😀".repeat(10), "\uFEFFa", "e\u0301", "日本語"],
    fc.string({ unit: ANY, maxLength: 10 }),
  );

export function padded({ form, values }, lengthOf = (text) => text.length) {
  return { form, values: values.map((text) => (text === null ? null : text + " ".repeat(20 - lengthOf(text)))) };
}

export function binaries(minLength, maxLength) {
  const spell = (bytes) => `0x${Buffer.from(bytes).toString("hex").toUpperCase()}`;
  const edges = [Buffer.alloc(minLength), Buffer.alloc(maxLength), Buffer.alloc(maxLength, 255)].map(spell);
  return sample("binary", [...edges, "0x00A859E277"], fc.uint8Array({ minLength, maxLength }).map(spell));
}

export function uuids() {
  const edges = ["00112233-4455-6677-8899-aabbccddeeff", "00000000-0000-0000-0000-000000000000"];
  return sample("uuid", edges, fc.uuid());
}

const two = (number) => String(number).padStart(2, "0");
const fraction = (digits, text) => (digits === 0 ? "" : `.${text.slice(0, digits)}`);

function days(first, last) {
  const range = { min: new Date(first), max: new Date(last), noInvalidDate: true };
  return fc.date(range).map((date) => date.toISOString().slice(0, 10));
}

function clocks(digits) {
  return fc
    .tuple(fc.nat(23), fc.nat(59), fc.nat(59), fc.nat(9_999_999))
    .map(([h, m, s, ticks]) => `${two(h)}:${two(m)}:${two(s)}${fraction(digits, String(ticks).padStart(7, "0"))}`);
}

const joined = (separator, ...parts) => fc.tuple(...parts).map((texts) => texts.join(separator));
const firstTime = (digits) => `00:00:00${fraction(digits, "0000000")}`;
const lastTime = (digits) => `23:59:59${fraction(digits, "9999999")}`;

export function dates() {
  const edges = ["0001-01-01", "0099-12-31", "1582-10-10", "1969-12-31", "1970-01-01", "2000-02-29", "9999-12-31"];
  return sample("date", edges, days("0001-01-01", "9999-12-31"));
}

export const times = (digits) => sample("time", [firstTime(digits), lastTime(digits)], clocks(digits));

function edgeMoments(digits) {
  return [
    ...["0001-01-01", "1677-09-21", "1970-01-01"].map((day) => `${day} ${firstTime(digits)}`),
    ...["1969-12-31", "2262-04-12", "9999-12-31"].map((day) => `${day} ${lastTime(digits)}`),
  ];
}

export const datetimes = (digits) =>
  sample("datetime", edgeMoments(digits), joined(" ", days("0001-01-01", "9999-12-31"), clocks(digits)));

/** SQL Server's datetime counts in 1/300 s. */
export function coarseDatetimes() {
  const edges = ["1753-01-01 00:00:00.000", "1899-12-31 23:59:59.997", "9999-12-31 23:59:59.997"];
  const clock = joined("", clocks(2), fc.constantFrom("0", "3", "7"));
  return sample("datetime", edges, joined(" ", days("1753-01-01", "9999-12-31"), clock));
}

export function wholeMinutes() {
  const clock = clocks(0).map((time) => `${time.slice(0, 5)}:00`);
  const edges = ["1900-01-01 00:00:00", "2079-06-06 23:59:00"];
  return sample("datetime", edges, joined(" ", days("1900-01-01", "2079-06-06"), clock));
}

export function instants(digits, offsets = ["+05:30", "-08:00", "+14:00", "-14:00", "-00:30", "+00:00"]) {
  const edges = [
    ...edgeMoments(digits).map((moment) => `${moment}+00:00`),
    ...offsets.map((offset) => `2024-01-01 ${firstTime(digits)}${offset}`),
  ];
  const moments = joined(" ", days("0002-01-01", "9998-12-31"), clocks(digits));
  return sample("instant", edges, joined("", moments, fc.constantFrom(...offsets)));
}

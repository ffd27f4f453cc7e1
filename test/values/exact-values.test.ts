import { createRequire } from "node:module";
import { readExactly } from "../../src/connectors/sqlserver/exact-values";
import { toField } from "../../src/connectors/sqlserver/types";
import { formatCell } from "../../src/model/cell-text";

// Hand-made tokens ([MS-TDS] 2.2.7) go through the driver's own stream parser, so no server is needed.
const Parser = createRequire(require.resolve("mssql"))("tedious/lib/token/stream-parser");

function littleEndian(value, length) {
  return Buffer.from(Array.from({ length }, (_, index) => Number((BigInt(value) >> BigInt(8 * index)) & 255n)));
}

const sized = (...parts) => Buffer.concat([Buffer.of(Buffer.concat(parts).length), ...parts]);

function decimal(precision, scale, length, unscaled, id = 0x6a) {
  const magnitude = littleEndian(unscaled < 0n ? -unscaled : unscaled, length - 1);
  const bytes = sized(Buffer.of(unscaled < 0n ? 0 : 1), magnitude);
  return { declared: "decimal", precision, scale, info: [id, length, precision, scale], bytes };
}

/** The nullable form of a type has a length before each value, and the other form has none. */
function bothForms(declared, nullableId, fixedId, bytes, text) {
  return [
    [text, { declared, info: [nullableId, bytes.length], bytes: sized(bytes) }],
    [text, { declared, info: [fixedId], bytes, fixed: true }],
  ];
}

const pair = (first, second, length) => Buffer.concat([littleEndian(first, length), littleEndian(second, length)]);
const money = (units, text) => bothForms("money", 0x6e, 0x3c, pair(units >> 32n, units, 4), text);
const smallmoney = (units, text) => bothForms("smallmoney", 0x6e, 0x7a, littleEndian(units, 4), text);
const datetime = (day, ticks, text) => bothForms("datetime", 0x6f, 0x3d, pair(day, ticks, 4), text);

const clock = (scale, units) => littleEndian(units, [3, 3, 3, 4, 4, 5, 5, 5][scale]);
const scaled = (declared, id, scale, ...parts) => ({ declared, scale, info: [id, scale], bytes: sized(...parts) });
const datetime2 = (scale, day, units) => scaled("datetime2", 0x2a, scale, clock(scale, units), littleEndian(day, 3));
const offset = (day, units, minutes) =>
  scaled("datetimeoffset", 0x2b, 7, clock(7, units), littleEndian(day, 3), littleEndian(minutes, 2));

// Days since 0001-01-01.
const [JUNE_FIRST, LAST_DAY] = [739_037, 3_652_058];

const CASES = [
  ["-9999999.99", decimal(9, 2, 5, -999_999_999n)],
  ["9007199254740993", decimal(19, 0, 9, 9_007_199_254_740_993n)],
  ["92233720368547758.07", decimal(21, 2, 13, 2n ** 63n - 1n, 0x6c)],
  ["9".repeat(28), decimal(28, 0, 13, 10n ** 28n - 1n)],
  [`-${"9".repeat(38)}`, decimal(38, 0, 17, 1n - 10n ** 38n)],
  [`0.${"0".repeat(37)}1`, decimal(38, 38, 17, 1n)],
  ["0.00", decimal(9, 2, 5, 0n)],
  ["1.50", decimal(38, 2, 5, 150n)],
  ...money(2n ** 63n - 1n, "922337203685477.5807"),
  ...money(-(2n ** 63n), "-922337203685477.5808"),
  ...money(-1n, "-0.0001"),
  ...money(2n ** 31n, "214748.3648"),
  ...smallmoney(-(2n ** 31n), "-214748.3648"),
  ...datetime(-53_690, 1, "1753-01-01 00:00:00.003"),
  ...datetime(-1, 2, "1899-12-31 00:00:00.007"),
  ...datetime(0, 3, "1900-01-01 00:00:00.010"),
  ...datetime(2_958_463, 25_919_999, "9999-12-31 23:59:59.997"),
  ...bothForms("smalldatetime", 0x6f, 0x3a, pair(65_535, 1_439, 2), "2079-06-06 23:59:00"),
  ["0001-01-01", { declared: "date", info: [0x28], bytes: sized(littleEndian(0, 3)) }],
  ["9999-12-31", { declared: "date", info: [0x28], bytes: sized(littleEndian(LAST_DAY, 3)) }],
  ...[0, 1, 2, 3, 4, 5, 6, 7].flatMap((scale) => {
    const [units, text] = [86_400 * 10 ** scale - 1, `23:59:59${scale ? "." : ""}${"9".repeat(scale)}`];
    return [
      [text, scaled("time", 0x29, scale, clock(scale, units))],
      [`9999-12-31 ${text}`, datetime2(scale, LAST_DAY, units)],
    ];
  }),
  ["0001-01-01 00:00:00.0000001", datetime2(7, 0, 1)],
  ["2024-06-01 10:00:00.1234567", datetime2(7, JUNE_FIRST, 360_001_234_567)],
  // The wire has the time in UTC.
  ["2024-06-01 15:30:00.1234567+05:30", offset(JUNE_FIRST, 360_001_234_567, 330)],
  ["2024-05-31 16:00:00.0000001-08:00", offset(JUNE_FIRST, 1, -480)],
  ["2024-06-02 00:00:00.0000000+14:00", offset(JUNE_FIRST, 360_000_000_000, 840)],
];

function result(columns, row) {
  const describe = ({ info }) => Buffer.of(0, 0, 0, 0, 1, 0, ...info, 1, 0x63, 0);
  return Buffer.concat([Buffer.of(0x81), littleEndian(columns.length, 2), ...columns.map(describe), ...row]);
}

async function parse(buffers, { marked = true } = {}) {
  const options = { tdsVersion: "7_4", useUTC: true };
  if (marked) readExactly({ config: { options } });
  const tokens = [];
  for await (const token of Parser.parseTokens(buffers, { token() {} }, options)) tokens.push(token);
  return tokens[1].columns.map(({ value }) => value);
}

const fieldOf = ({ declared, precision, scale }) => toField({ type: { declaration: declared }, precision, scale });

const COLUMNS = CASES.map(([, column]) => column);
const TEXTS = CASES.map(([text]) => text);
const VALUES = COLUMNS.map(({ bytes }) => bytes);
const ROW = result(COLUMNS, [Buffer.of(0xd1), ...VALUES]);

function spell(values) {
  return COLUMNS.map(fieldOf).map(({ type, decode }, index) => formatCell(type, decode(values[index])));
}

test("decimals, money, dates and times keep every digit", async () => {
  expect(spell(await parse([ROW]))).toEqual(TEXTS);
});

test("so they do in a row that has a bitmap of its NULLs", async () => {
  const bitmap = Buffer.alloc(Math.ceil(COLUMNS.length / 8));
  expect(spell(await parse([result(COLUMNS, [Buffer.of(0xd2), bitmap, ...VALUES])]))).toEqual(TEXTS);
});

test.each([1, 2, 3, 7])("a value may be split over buffers of %i bytes", async (size) => {
  const buffers = [];
  for (let at = 0; at < ROW.length; at += size) buffers.push(ROW.subarray(at, at + size));
  expect(spell(await parse(buffers))).toEqual(TEXTS);
});

test("a length of 0 is NULL", async () => {
  const nullable = COLUMNS.filter(({ fixed }) => !fixed);
  const row = result(nullable, [Buffer.of(0xd1), Buffer.alloc(nullable.length)]);
  expect(await parse([row])).toEqual(nullable.map(() => null));
});

test("an unmarked connection gets the driver's own values, which a copy would refuse", async () => {
  const values = await parse([ROW], { marked: false });
  expect(values[0]).toBe(-9999999.99);
  expect(values.at(-1).toISOString()).toBe("2024-06-01T10:00:00.000Z");
  for (const [index, { decode }] of COLUMNS.map(fieldOf).entries()) {
    expect(() => decode(values[index])).toThrow("driver rounded a value");
  }
});

test("as the type page says, the driver drops a byte order mark that opens a UTF-8 varchar", async () => {
  const utf8Varchar = { info: [0xa7, 20, 0, 0x09, 0x04, 0xd0, 0x24, 0] };
  const row = result([utf8Varchar], [Buffer.of(0xd1, 7, 0), Buffer.from("\uFEFFa\uFEFF")]);
  expect(await parse([row])).toEqual(["a\uFEFF"]);
});

import { createRequire } from "node:module";
import fc from "fast-check";
import { pickMapped, project } from "../../src/connectors/sql/projection";
import { readInChunks } from "../../src/connectors/sqlserver/chunked-rows";
import { toField } from "../../src/connectors/sqlserver/types";
import { cellsOf } from "../../src/model/batches";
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

const utf16 = (text) => Buffer.from(text, "utf16le");
const short = (bytes) => Buffer.concat([littleEndian(bytes.length, 2), bytes]);
const long = (bytes) => Buffer.concat([littleEndian(bytes.length, 4), bytes]);
const pointed = (bytes) => Buffer.concat([sized(Buffer.alloc(16, 0xd1)), Buffer.alloc(8, 0xff), long(bytes)]);

function cut(bytes, size) {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.subarray(n * size, (n + 1) * size));
}

function inPieces(bytes, size, total = bytes.length) {
  return Buffer.concat([littleEndian(total, 8), ...cut(bytes, size).map(long), Buffer.alloc(4)]);
}

const UNKNOWN_LENGTH = -2;
const TABLE = [1, 1, 0, 0x74, 0];
const COLLATIONS = {
  latin: [0x09, 0x04, 0xd0, 0, 0x34],
  cyrillic: [0x19, 0x04, 0xd0, 0, 0],
  japanese: [0x11, 0x04, 0xd0, 0, 0],
  utf8: [0x09, 0x04, 0xd0, 0x24, 0],
};
const [NO_SHORT, NO_PIECES] = [Buffer.alloc(2, 0xff), Buffer.alloc(8, 0xff)];

// Each is a column, with the form of a value and of NULL.
const inRow = (declared, id, collation = []) => ({ declared, info: [id, 0x40, 0x1f, ...collation], none: NO_SHORT });
const max = (declared, id, collation = []) => ({ declared, info: [id, 0xff, 0xff, ...collation], none: NO_PIECES });
const large = (declared, id, collation = []) => ({ declared, info: [id, 0, 0, 0, 1, ...collation, ...TABLE] });
const NVARCHAR = inRow("nvarchar", 0xe7, COLLATIONS.latin);
const NVARCHAR_MAX = max("nvarchar", 0xe7, COLLATIONS.latin);
const VARBINARY_MAX = max("varbinary", 0xa5);
const varchar = (collation, ...bytes) => ({
  ...inRow("varchar", 0xa7, COLLATIONS[collation]),
  bytes: short(Buffer.of(...bytes)),
});
const INT = { declared: "int", info: [0x26, 4], bytes: sized(littleEndian(7, 4)) };

const TEXT = "\uFEFFplain text, größe 日本語 😀\u{10FFFF}\0\u007F\u0080\u07FF\u0800\uD7FF\uE000\uFFFF end";
const BYTES = Buffer.of(0, 0xd1, 0xd2, 0xfd, 0xff, 0xff, 1);

/** Those that the driver reads without loss. */
const PLAIN_CASES = [
  ...bothForms("bit", 0x68, 0x32, Buffer.of(1), "true"),
  ...bothForms("bit", 0x68, 0x32, Buffer.of(0), "false"),
  ...bothForms("tinyint", 0x26, 0x30, Buffer.of(255), "255"),
  ...bothForms("smallint", 0x26, 0x34, littleEndian(-32_768, 2), "-32768"),
  ...bothForms("int", 0x26, 0x38, littleEndian(-(2 ** 31), 4), "-2147483648"),
  ...bothForms("bigint", 0x26, 0x7f, littleEndian(1n - 2n ** 63n, 8), "-9223372036854775807"),
  ["-2", { declared: "bigint", info: [0x26, 8], bytes: sized(littleEndian(-2, 4)) }],
  ...bothForms("real", 0x6d, 0x3b, Buffer.from(Float32Array.of(-1.5).buffer), "-1.5"),
  ...bothForms("float", 0x6d, 0x3e, Buffer.from(Float64Array.of(0.1).buffer), "0.1"),
  [
    "00112233-4455-6677-8899-aabbccddeeff",
    {
      declared: "uniqueidentifier",
      info: [0x24, 16],
      bytes: sized(Buffer.from("33221100554477668899aabbccddeeff", "hex")),
    },
  ],
  ...["", TEXT].flatMap((text) => [
    [text, { ...NVARCHAR, bytes: short(utf16(text)) }],
    [text, { ...inRow("nchar", 0xef, COLLATIONS.latin), bytes: short(utf16(text)) }],
    [text, { ...NVARCHAR_MAX, bytes: inPieces(utf16(text), 7) }],
    [text, { declared: "xml", info: [0xf1, 0], none: NO_PIECES, bytes: inPieces(utf16(text), 33, UNKNOWN_LENGTH) }],
    [text, { ...large("ntext", 0x63, COLLATIONS.latin), bytes: pointed(utf16(text)) }],
  ]),
  ["a€é", varchar("latin", 0x61, 0x80, 0xe9)],
  ["Яa", varchar("cyrillic", 0xdf, 0x61)],
  ["表\\ｱ", varchar("japanese", 0x95, 0x5c, 0x5c, 0xb1)],
  ["é😀", varchar("utf8", ...Buffer.from("é😀"))],
  ["ab ", { ...inRow("char", 0xaf, COLLATIONS.latin), bytes: short(Buffer.from("ab ")) }],
  ["é😀", { ...max("varchar", 0xa7, COLLATIONS.utf8), bytes: inPieces(Buffer.from("é😀"), 1) }],
  ["a€", { ...large("text", 0x23, COLLATIONS.latin), bytes: pointed(Buffer.of(0x61, 0x80)) }],
  ...[BYTES, Buffer.alloc(0)].flatMap((bytes) =>
    [
      { ...inRow("binary", 0xad), bytes: short(bytes) },
      { ...inRow("varbinary", 0xa5), bytes: short(bytes) },
      { ...VARBINARY_MAX, bytes: inPieces(bytes, 3) },
      { ...large("image", 0x22), bytes: pointed(bytes) },
    ].map((column) => [`0x${bytes.toString("hex").toUpperCase()}`, column]),
  ),
];

const DONE = Buffer.concat([Buffer.of(0xfd), Buffer.alloc(12)]);
const said = (type) =>
  Buffer.concat([
    Buffer.of(type),
    short(Buffer.concat([Buffer.of(1, 0, 0, 0, 1, 16, 1, 0, 0xd1, 0), Buffer.alloc(6)])),
  ]);
const [INFO, ERROR] = [said(0xab), said(0xaa)];

function result(columns, tokens) {
  const describe = ({ info }) => Buffer.of(0, 0, 0, 0, 1, 0, ...info, 1, 0x63, 0);
  return Buffer.concat([Buffer.of(0x81), littleEndian(columns.length, 2), ...columns.map(describe), ...tokens, DONE]);
}

function row(columns, isNull = () => false) {
  const none = (column) => column.none ?? Buffer.of(0);
  return Buffer.concat([Buffer.of(0xd1), ...columns.map((column, n) => (isNull(n) ? none(column) : column.bytes))]);
}

function bitmapRow(columns, isNull) {
  const bits = columns.reduce((bits, _, n) => bits | (BigInt(isNull(n)) << BigInt(n)), 0n);
  const values = columns.filter((_, n) => !isNull(n)).map(({ bytes }) => bytes);
  return Buffer.concat([Buffer.of(0xd2), littleEndian(bits, Math.ceil(columns.length / 8)), ...values]);
}

function tokensOf(packets, { marked = true } = {}) {
  const options = { tdsVersion: "7_4", useUTC: true, lowerCaseGuids: true };
  if (marked) readInChunks({ config: { options } });
  return Parser.parseTokens(
    packets.map((packet) => Buffer.from(packet)),
    { token() {} },
    options,
  );
}

/** The rows as text, the names of the other tokens, the warnings and the batches. */
async function read(columns, packets, picked = columns.map((_, index) => index)) {
  const fields = columns.map(({ declared, precision, scale }, index) =>
    toField({ name: `c${index}`, type: { declaration: declared }, precision, scale }),
  );
  const outcome = { rows: [], others: [], warnings: [], batches: [] };
  async function* chunks() {
    for await (const token of tokensOf(packets)) {
      const chunk = token.name === "ROW" && token.columns[0].value;
      if (chunk instanceof Error) throw chunk;
      if (chunk) yield chunk;
      else outcome.others.push(token.name);
      chunk.release?.();
    }
  }
  const mappings = picked.map((index) => ({ source: index + 1, sink: `c${index}` }));
  const rows = project(pickMapped(fields, mappings), chunks(), (warning) => outcome.warnings.push(warning));
  for await (const batch of rows.batches) outcome.batches.push(batch);
  for (const batch of outcome.batches) {
    const texts = rows.columns.map(({ type }, index) =>
      cellsOf(batch, index).map((cell) => (cell === null ? null : formatCell(type, cell))),
    );
    for (let n = 0; n < batch.numRows; n++) outcome.rows.push(texts.map((column) => column[n]));
  }
  return outcome;
}

/** One column with these values. */
const readValues = (column, ...values) =>
  read(
    [column],
    [
      result(
        [column],
        values.map((bytes) => row([{ bytes }])),
      ),
    ],
  );

const ALL = [...CASES, ...PLAIN_CASES];

/** A whole row; NULLs in their own form; NULLs in a bitmap, twice. */
function table(cases) {
  const columns = cases.map(([, column]) => column);
  const kinds = [
    [row, () => false],
    [row, (n) => !columns[n].fixed],
    [bitmapRow, (n) => n % 3 === 0],
    [bitmapRow, (n) => n % 3 !== 0],
  ];
  return {
    columns,
    tokens: kinds.map(([form, isNull]) => form(columns, isNull)),
    texts: kinds.map(([, isNull]) => cases.map(([text], n) => (isNull(n) ? null : text))),
  };
}

test.each([1, 2, 3, 7, 4_096])("every type keeps every digit and NULL, in packets of %i bytes", async (size) => {
  const { columns, tokens, texts } = table(ALL);
  const { rows, others, warnings } = await read(columns, cut(result(columns, tokens), size));
  expect({ rows, others, warnings }).toEqual({ rows: texts, others: ["COLMETADATA", "DONE"], warnings: [] });
});

test("rows, and messages between them, may be cut at any byte", async () => {
  for (let first = 0; first < ALL.length; first += 9) {
    const { columns, tokens, texts } = table(ALL.slice(first, first + 9));
    const bytes = result(columns, [tokens[0], INFO, tokens[1], tokens[2], ERROR, tokens[3]]);
    const expected = JSON.stringify([texts, ["COLMETADATA", "INFO", "ERROR", "DONE"]]);
    for (let at = result(columns, []).length - DONE.length; at < bytes.length; at++) {
      const { rows, others } = await read(columns, [bytes.subarray(0, at), bytes.subarray(at)]);
      expect(JSON.stringify([rows, others])).toBe(expected);
    }
  }
});

async function asDriver(bytes) {
  const rows = [];
  for await (const token of tokensOf([bytes], { marked: false }))
    if (token.name.endsWith("ROW")) rows.push(token.columns.map(({ value }) => value));
  return rows;
}

test("an unmarked connection gets the driver's own values, and they agree", async () => {
  const spell = (value) =>
    Buffer.isBuffer(value) ? formatCell({ kind: "binary" }, value) : (value?.toString() ?? null);
  const plain = table(PLAIN_CASES);
  expect((await asDriver(result(plain.columns, plain.tokens))).map((row) => row.map(spell))).toEqual(plain.texts);

  const { columns, tokens } = table(CASES);
  const [values] = await asDriver(result(columns, tokens));
  for (const [index, [text, { declared }]] of CASES.entries()) {
    const value = values[index];
    if (typeof value === "number") expect(Math.abs(value - text)).toBeLessThanOrEqual(Math.abs(text) * 1e-15);
    else {
      const iso = (declared === "time" ? `1970-01-01 ${text}` : text).replace(" ", "T");
      expect(value.getTime()).toBe(Date.parse(/offset|^date$/.test(declared) ? iso : `${iso}Z`));
    }
  }
});

test("random text reads as the driver reads it, and values with invalid bytes are counted", async () => {
  const bytes = fc.uint8Array({ maxLength: 12 }).map(Buffer.from);
  const inCodePage = fc.tuple(
    fc.constantFrom(...Object.keys(COLLATIONS)).map((name) => varchar(name)),
    fc.array(bytes, { minLength: 1 }),
  );
  const text = fc.string({ unit: fc.oneof(fc.constant("abc"), fc.string({ unit: "binary", maxLength: 1 })) });
  const inUnicode = fc.tuple(fc.constant(NVARCHAR), fc.array(text.map(utf16), { minLength: 1 }));
  await fc.assert(
    fc.asyncProperty(fc.oneof(inCodePage, inUnicode), async ([column, values]) => {
      const tokens = values.map((value) => row([{ bytes: short(value) }]));
      const expected = await asDriver(result([column], tokens));
      const replaced = column === NVARCHAR ? 0 : expected.filter(([text]) => text.includes("\uFFFD")).length;
      expect(await readValues(column, ...values.map(short))).toMatchObject({
        rows: expected,
        warnings: replaced ? [expect.stringContaining(`in ${replaced} of its values`)] : [],
      });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a UTF-8 varchar keeps its byte order mark, and no character spans two values", async () => {
  const values = (...all) => readValues(varchar("utf8"), ...all.map((bytes) => short(Buffer.from(bytes))));
  expect((await values("\uFEFFa")).rows).toEqual([["\uFEFFa"]]);
  expect((await values("\uFEFFa", [0xc3], [0xa9])).rows).toEqual([["\uFEFFa"], ["\uFFFD"], ["\uFFFD"]]);
});

test.each([
  [[utf16("a\uD83D"), utf16("\uDE00")], "half of a surrogate pair"],
  [[utf16("\uD83Dabcd")], "half of a surrogate pair"],
  [[utf16("\uDE00\uDE00")], "half of a surrogate pair"],
  [[Buffer.of(0x61, 0, 0x62)], "ends in half a character"],
])("broken UTF-16 is refused by column name (%#)", async (values, fault) => {
  await expect(readValues(NVARCHAR, ...values.map(short))).rejects.toThrow(new RegExp(`^Column "c0" .* ${fault}`));
});

test("columns that are not picked are passed over, whatever they hold", async () => {
  const name = [1, 0x61, 0];
  const columns = [
    { declared: "variant", info: [0x62, 0x50, 0x1f, 0, 0], none: Buffer.alloc(4), bytes: long(Buffer.of(0x30, 0, 9)) },
    {
      declared: "udt",
      info: [0xf0, 0xff, 0xff, ...name, ...name, ...name, 1, 0, 0x61, 0],
      none: NO_PIECES,
      bytes: inPieces(BYTES, 2, UNKNOWN_LENGTH),
    },
    { ...NVARCHAR, bytes: short(utf16("\uD83D")) },
    { declared: "null", info: [0x1f], none: Buffer.alloc(0), bytes: Buffer.alloc(0) },
    INT,
  ];
  const bytes = result(columns, [row(columns), row(columns, (n) => n < 4), bitmapRow(columns, (n) => n === 1)]);
  for (const size of [1, 5, 4_096])
    expect((await read(columns, cut(bytes, size), [4])).rows.flat()).toEqual([..."777"]);
});

test("batches stay near a megabyte among large values and rows of NULLs, and keep their values", async () => {
  const columns = [VARBINARY_MAX, INT];
  const sizes = [...Array(60).fill(50_000), 3e6, 3e6, 1, 1.1e6, ...Array(60).fill(50_000)];
  const value = (n) => Buffer.alloc(sizes[n], `${n},`);
  const tokens = sizes.map((size, n) =>
    row([{ bytes: inPieces(value(n), 8_000, n % 2 ? size : UNKNOWN_LENGTH) }, INT]),
  );
  tokens.splice(30, 0, INFO);
  const nulls = Buffer.alloc(400_000, Buffer.of(0xd2, 3));
  const { batches } = await read(columns, cut(result(columns, [...tokens, nulls]), 16_000));
  const values = batches.flatMap((batch) => cellsOf(batch, 0));
  expect(values).toHaveLength(sizes.length + 200_000);
  expect(values.findIndex((bytes, n) => (n < sizes.length ? !bytes.equals(value(n)) : bytes !== null))).toBe(-1);
  expect(batches.length).toBeGreaterThanOrEqual(10);
  expect(Math.max(...batches.map(({ numRows }) => numRows))).toBeLessThan(70_000);
});

test.each([
  ["pieces that do not add up", VARBINARY_MAX, inPieces(BYTES, 3, 9), "malformed row"],
  ["a value that the answer's end cuts short", NVARCHAR, littleEndian(500, 2), "ended amid its rows"],
  ["a value of 2 GB", VARBINARY_MAX, littleEndian(2 ** 31 - 1, 8), "larger than 1 GB"],
])("%s fails the read, and not the driver's parser", async (_, column, bytes, fault) => {
  const tokens = [];
  for await (const token of tokensOf(cut(result([column], [row([{ bytes }])]), 5))) tokens.push(token);
  expect(tokens).toHaveLength(2);
  expect(tokens[1].columns[0].value.message).toContain(fault);
});

test("a value longer than its type is refused", async () => {
  await expect(readValues(INT, sized(littleEndian(2 ** 40, 8)))).rejects.toThrow(/^Column "c0" .* wrong length/);
});

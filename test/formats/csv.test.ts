import { gunzipSync, inflateRawSync } from "node:zlib";
import fc from "fast-check";
import { DamagedFile, loadEncoder } from "../../src/formats/format";
import { formatCell, parseCell } from "../../src/model/cell-text";
import { EVERY_COLUMN, joined, sampleCells } from "./arbitrary-cells";
import { decode, encode, encodeInPieces } from "./coding";

const BODIES = [
  [sampleCells(EVERY_COLUMN, { rows: 200, oneNullIn: 9 }), sampleCells(EVERY_COLUMN, { rows: 3, seed: 2 })],
  [],
  [sampleCells(EVERY_COLUMN, { rows: 100, seed: 3 })],
];
const CELLS = joined(BODIES.flat());

test("each field is its value's text form, quoted only where a reader needs it", async () => {
  const field = (text) => (/^$|^\s|\s$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const lines = CELLS[0].map((_, row) =>
    EVERY_COLUMN.map(({ type }, index) =>
      CELLS[index][row] === null ? "" : field(formatCell(type, CELLS[index][row])),
    ),
  );
  const expected = [EVERY_COLUMN.map(({ name }) => name), ...lines].map((line) => `${line.join(",")}\r\n`).join("");
  expect((await encodeInPieces("csv", EVERY_COLUMN, BODIES)).toString().split(",")).toEqual(expected.split(","));
});

test("a 32-bit float has the fewest digits that read back as it", () => {
  const type = { kind: "float", bits: 32 };
  const short = fc.tuple(fc.integer(), fc.nat(9), fc.nat(14)).map(([n, cut, k]) => Math.trunc(n / 10 ** cut) / 10 ** k);
  for (const value of fc.sample(short, { numRuns: 5_000, seed: 1 }).filter(Boolean).map(Math.fround)) {
    const texts = [1, 2, 3, 4, 5, 6, 7, 8, 9].map((digits) => value.toPrecision(digits));
    expect(formatCell(type, value)).toBe(String(Number(texts.find((text) => parseCell(type, text) === value))));
  }
});

test.each([{ compression: "gzip" }, { csv: "adf" }, { csv: "adf", compression: "gzip" }])(
  "every type comes back from pieces written with %j",
  async (options) => {
    const bytes = await encodeInPieces("csv", EVERY_COLUMN, BODIES, options);
    const { cells } = await decode("csv", bytes, options, EVERY_COLUMN);
    expect(
      cells.map((texts, index) =>
        texts.map((text) => (text === null ? null : parseCell(EVERY_COLUMN[index].type, text))),
      ),
    ).toEqual(CELLS);
  },
);

test("gzipped pieces make one stream, since some readers stop after the first", async () => {
  const plain = await encodeInPieces("csv", EVERY_COLUMN, BODIES);
  const bytes = await encodeInPieces("csv", EVERY_COLUMN, BODIES, { compression: "gzip" });
  expect(gunzipSync(bytes).equals(plain)).toBe(true);
  expect(inflateRawSync(bytes.subarray(10)).equals(plain)).toBe(true);
});

test("gzip that is cut short, altered or no gzip at all is damaged", async () => {
  const options = { compression: "gzip" };
  const bytes = await encode("csv", EVERY_COLUMN, BODIES[2], options);
  const altered = Buffer.from(bytes);
  altered[bytes.length - 6] ^= 1;
  for (const harmed of [bytes.subarray(0, -10), altered, Buffer.from("a,b\r\n1,2\r\n"), Buffer.alloc(0)])
    await expect(decode("csv", harmed, options)).rejects.toThrow(DamagedFile);
});

test("ADF's dialect", async () => {
  const fields = [
    [{ kind: "text" }, 'a "b" \\', '"a \\"b\\" \\\\"'],
    [{ kind: "text" }, "plain", '"plain"'],
    [{ kind: "text" }, "", '""'],
    [{ kind: "text" }, null, ""],
    [{ kind: "boolean" }, true, "True"],
    [{ kind: "decimal", precision: 5, scale: 2 }, -150n, "-1.50"],
    [{ kind: "binary" }, Buffer.of(0xfb, 0xff), "+/8="],
    [{ kind: "uuid" }, "00112233-4455-6677-8899-aabbccddeeff", "00112233-4455-6677-8899-aabbccddeeff"],
    [{ kind: "date" }, 1, "1970-01-02 00:00:00.0000000"],
    [{ kind: "datetime", digits: 3 }, 10_000n, "1970-01-01 00:00:00.0010000"],
    [{ kind: "instant", digits: 0 }, { ticks: 0n, offsetMinutes: 90 }, "1970-01-01 01:30:00.0000000 +01:30"],
  ];
  const columns = fields.map(([type], index) => ({ name: index === 0 ? 'x,"' : "c", type }));
  const bytes = await encode("csv", columns, [fields.map(([, cell]) => [cell])], { csv: "adf" });
  expect(bytes.toString()).toBe(`"x,\\""${",c".repeat(10)}\r\n${fields.map(([, , text]) => text).join(",")}\r\n`);
});

test("snappy is refused", async () => {
  await expect(loadEncoder("csv", { compression: "snappy" })).rejects.toThrow("gzip or none");
});

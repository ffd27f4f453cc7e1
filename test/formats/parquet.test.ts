import fc from "fast-check";
import { loadEncoder } from "../../src/formats/format";
import { toBatch } from "../../src/model/batches";
import { floorTicks } from "../../src/model/moments";
import { askDuckDb } from "../support/duckdb";
import { EVERY_COLUMN, joined, sampleCells } from "./arbitrary-cells";
import { decode, encode, encodeInPieces } from "./coding";

const TEXT = { kind: "text" };
const INT = { kind: "integer", bits: 32 };
const one = (type, ...batches) =>
  encode(
    "parquet",
    [{ name: "v", type }],
    batches.map((cells) => [cells]),
  );
const numbers = (length, of) => Array.from({ length }, (_, row) => of(row));

function asStored({ type }, cell) {
  if (cell === null || !("digits" in type)) return cell;
  return type.kind === "instant" ? { ticks: floorTicks(cell.ticks, 6), offsetMinutes: 0 } : floorTicks(cell, 6);
}

const BODIES = [
  [sampleCells(EVERY_COLUMN, { rows: 5, oneNullIn: 3 })],
  [],
  [sampleCells(EVERY_COLUMN, { rows: 61, seed: 2 }), sampleCells(EVERY_COLUMN, { rows: 90, oneNullIn: 4, seed: 3 })],
  [EVERY_COLUMN.map(() => new Array(70).fill(null))],
  [sampleCells(EVERY_COLUMN, { rows: 100, values: 1, seed: 4 })],
];

test.each(["snappy", "gzip", "none"])("every type comes back from pieces compressed with %s", async (compression) => {
  const bytes = await encodeInPieces("parquet", EVERY_COLUMN, BODIES, { compression });
  const expected = joined(BODIES.flat()).map((cells, index) =>
    cells.map((cell) => asStored(EVERY_COLUMN[index], cell)),
  );
  expect((await decode("parquet", bytes)).cells).toEqual(expected);
  expect(await askDuckDb(bytes, "select distinct compression from parquet_metadata($file)")).toEqual([
    { compression: compression === "none" ? "UNCOMPRESSED" : compression.toUpperCase() },
  ]);
});

describe("statistics", () => {
  const statistics = async (bytes) =>
    (await askDuckDb(bytes, "select stats_min_value as min, stats_max_value as max from parquet_metadata($file)"))[0];

  test("are those of each row group's own rows, as DuckDB finds them", async () => {
    const columns = EVERY_COLUMN.filter(({ type }) => !["text", "binary", "float"].includes(type.kind));
    const bodies = [{ rows: 30 }, { rows: 300, values: 20 }].map((shape) => [
      sampleCells(columns, { ...shape, oneNullIn: 5 }),
    ]);
    const found = columns.map(
      ({ name }) => `select '${name}', (file_row_number >= 30)::int, min(${name})::varchar, max(${name})::varchar,
        count(*) - count(${name}) from rows group by 2`,
    );
    const [{ stated, wrong }] = await askDuckDb(
      await encodeInPieces("parquet", columns, bodies),
      `with rows as materialized (from read_parquet($file, file_row_number = true)),
        stated as (select path_in_schema, row_group_id, stats_min_value, stats_max_value, stats_null_count from parquet_metadata($file))
      select (select count(*)::int from stated) as stated, list(s) as wrong from (from stated except (${found.join(" union all ")})) s`,
    );
    expect({ stated, wrong }).toEqual({ stated: columns.length * 2, wrong: null });
  });

  test.each([32, 64])("of floats with %i bits hold both zeros, and hide no NaN", async (bits) => {
    const type = { kind: "float", bits };
    expect(await statistics(await one(type, [0, null]))).toEqual({ min: "-0.0", max: "0.0" });
    expect(await statistics(await one(type, [-1.5, -0, -2]))).toEqual({ min: "-2.0", max: "0.0" });
    // DuckDB shows no infinite bound.
    expect(await statistics(await one(type, [Infinity, 3, 1]))).toEqual({ min: "1.0", max: null });
    const bytes = await one(type, [1, Number.NaN, 2]);
    expect(await statistics(bytes)).toEqual({ min: null, max: null });
    expect(await askDuckDb(bytes, "select count(*)::int as n from read_parquet($file) where v > 5")).toEqual([
      { n: 1 },
    ]);
  });

  test.each([
    ["in the order of its bytes", ["z", "é", "", "ab"], "", "é"],
    ["of 64 bytes", ["a".repeat(64)], "a".repeat(64), "a".repeat(64)],
    ["that is long", ["a".repeat(64), "a".repeat(500)], "a".repeat(64), `${"a".repeat(63)}b`],
    ["cut inside a character", ["茶".repeat(30)], "茶".repeat(21), `${"茶".repeat(20)}茷`],
    ["next to the surrogates", ["\ud7ff".repeat(30)], "\ud7ff".repeat(21), `${"\ud7ff".repeat(20)}\ue000`],
    ["that ends in the last character", [`a${"\u{10ffff}".repeat(30)}`], `a${"\u{10ffff}".repeat(15)}`, "b"],
    ["with nothing above it", ["\u{10ffff}".repeat(30)], null, null],
  ])("enclose text %s", async (_, cells, min, max) => {
    expect(await statistics(await one(TEXT, cells))).toEqual({ min, max });
  });

  test("of short text are its least and greatest, with or without a dictionary", async () => {
    const bodies = Array.from({ length: 40 }, (_, seed) => {
      const text = fc.string({ unit: fc.constantFrom(..."\0aé茶"), minLength: seed % 6, maxLength: 7 });
      return fc.sample(text, { seed, numRuns: 4 + 2 * seed });
    });
    const bytes = await encodeInPieces(
      "parquet",
      [{ name: "v", type: TEXT }],
      bodies.map((cells) => [[cells]]),
    );
    const ends = (cells) => [cells[0], cells.at(-1)].map(String);
    const stated = await askDuckDb(bytes, "select stats_min_value, stats_max_value from parquet_metadata($file)");
    expect(stated.map(Object.values)).toEqual(
      bodies.map((cells) => ends(cells.map((cell) => Buffer.from(cell)).sort(Buffer.compare))),
    );
  });

  test("enclose long bytes", async () => {
    const cells = [Buffer.alloc(100, 0xff).fill(0x80, 0, 1), Buffer.of(0x7f)];
    expect(await statistics(await one({ kind: "binary" }, cells))).toEqual({ min: "\\x7F", max: "\\x81" });
  });
});

describe("a dictionary", () => {
  const PAGE = 2 ** 16;
  const read = async (bytes) =>
    (
      await askDuckDb(
        bytes,
        `select encodings, stats_min_value::int as min, stats_max_value::int as max,
          (select sum(v::int * file_row_number)::varchar from read_parquet($file, file_row_number = true)) as sum
        from parquet_metadata($file)`,
      )
    )[0];
  const summary = (cells) => ({
    min: cells.reduce((min, cell) => Math.min(min, cell ?? min), Infinity),
    max: cells.reduce((max, cell) => Math.max(max, cell ?? max), -Infinity),
    sum: String(cells.reduce((sum, cell, row) => sum + BigInt((cell ?? 0) * row), 0n)),
  });

  test.each([
    ["serves few values", "PLAIN_DICTIONARY, RLE", [(row) => row % 3, (row) => (row % 100 < 50 ? 700 : row % 5_000)]],
    ["may follow a page of NULLs", "PLAIN_DICTIONARY, RLE", [() => null, (row) => (row % 7 ? row % 9 : null)]],
    ["is not used where nothing repeats", "PLAIN, RLE", [(row) => row, () => -1]],
    ["gives way when it is full", "PLAIN, PLAIN_DICTIONARY, RLE", [(row) => -1 - (row % 9), (row) => row, () => 1]],
  ])("%s", async (_, encodings, pages) => {
    const batches = pages.map((of) => numbers(PAGE, of));
    const bytes = await one(INT, ...batches);
    expect(await read(bytes)).toEqual({ encodings, ...summary(batches.flat()) });
    expect((await decode("parquet", bytes)).cells[0].join()).toBe(batches.join());
  });

  test("takes a few bits for each row", async () => {
    const bytes = await one(
      TEXT,
      numbers(10_000, (row) => `status ${((row * row) % 10_007) % 4}`),
    );
    expect(bytes.length).toBeLessThan(3_000);
  });
});

test("a body reads at most a row group ahead, and lets go of its rows when it is abandoned", async () => {
  const columns = [{ name: "v", type: { kind: "binary" } }];
  const batch = toBatch(columns, [[Buffer.alloc(2 ** 20)]]);
  let [given, isClosed] = [0, false];
  async function* endless() {
    try {
      for (; ; given++) yield batch;
    } finally {
      isClosed = true;
    }
  }
  const { bytes } = (await loadEncoder("parquet", { compression: "none" })).body({ columns, batches: endless() });
  for await (const _ of bytes) break;
  expect(given).toBeLessThan(24);
  expect(isClosed).toBe(true);
});

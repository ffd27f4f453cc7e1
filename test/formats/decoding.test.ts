import { DamagedFile, FORMAT_NAMES } from "../../src/formats/format";
import { decode, encode } from "./coding";

const text = (name) => ({ name, type: { kind: "text" } });

const AWKWARD = [null, "", '"', '""', ',"",', "\r\n", "\n", "\r", " ", "\uFEFF", "🍵", null];

describe.each(FORMAT_NAMES)("%s", (format) => {
  test("NULL and the empty string stay apart, beside any text", async () => {
    const pairs = AWKWARD.flatMap((first) => AWKWARD.map((second) => [first, second]));
    const columns = [text("\uFEFFa"), text('b,"')];
    const cells = [0, 1].map((index) => pairs.map((pair) => pair[index]));
    expect(await decode(format, await encode(format, columns, [cells]))).toMatchObject({
      names: columns.map(({ name }) => name),
      cells,
    });
    expect((await decode(format, await encode(format, [text("a")], [[AWKWARD]]))).cells).toEqual([AWKWARD]);
    expect((await decode(format, await encode(format, [text("a")], []))).cells).toEqual([[]]);
  });

  test("a large file is read a part at a time", async () => {
    // More than a row group, or than a few reads.
    const megabytes = { parquet: 20, csv: 3 }[format];
    const noise = require("node:crypto")
      .createHash("shake256", { outputLength: megabytes * 75e4 })
      .digest("base64");
    const batches = Array.from({ length: megabytes }, (_, batch) => [
      Array.from({ length: 100 }, (_, row) => noise.substr((batch * 100 + row) * 1e4, 1e4)),
    ]);
    const bytes = await encode(format, [text("a")], batches);
    const { cells, largest } = await decode(format, bytes);
    expect(cells[0].join("") === noise).toBe(true);
    expect(largest.read).toBeLessThan(bytes.length * 0.9);
    expect(largest.batch).toBeLessThan(2e6);
  });
});

test("Parquet that decodes to far more than it stores comes in small batches", async () => {
  const batch = [new Array(100).fill("x".repeat(1e4))];
  const { cells, largest } = await decode("parquet", await encode("parquet", [text("a")], new Array(40).fill(batch)));
  expect(cells[0]).toHaveLength(4_000);
  expect(largest.batch).toBeLessThan(2e6);
});

test("a changed byte anywhere in a Parquet file gives rows or DamagedFile, and harms no later read", async () => {
  const columns = [{ name: "n", type: { kind: "integer", bits: 32 } }, text("a")];
  const cells = [[...AWKWARD.keys()], AWKWARD];
  const bytes = await encode("parquet", columns, [cells]);
  const outcomes = new Set();
  for (const at of bytes.keys()) {
    const harmed = Buffer.from(bytes);
    harmed[at] ^= 0x55;
    outcomes.add(
      await decode("parquet", harmed).then(
        () => "rows",
        (error) => (error instanceof DamagedFile ? "damaged" : error),
      ),
    );
  }
  expect([...outcomes].sort()).toEqual(["damaged", "rows"]);
  expect((await decode("parquet", bytes)).cells).toEqual(cells);
});

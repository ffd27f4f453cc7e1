import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { sqliteSource } from "../../src/connectors/sqlite/reader";
import { decodeValue } from "../../src/connectors/sqlite/types";
import { cellsOf } from "../../src/model/batches";
import { parseCell } from "../../src/model/cell-text";
import { parseMoment } from "../../src/model/moments";
import { afterTest } from "../support/cleanup";
import { scratchFolder } from "../support/engines";

function outcome(work) {
  try {
    return work();
  } catch (error) {
    return error.message;
  }
}

test("a number in a decimal column is its shortest text, or fails as that would", () => {
  const digits = fc.tuple(fc.bigInt(-(10n ** 17n), 10n ** 17n), fc.nat(17), fc.nat(20));
  const real = digits.map(([value, dropped, scale]) => Number(`${value / 10n ** BigInt(dropped)}e-${scale}`));
  const value = fc.oneof(real, real, fc.double({ noNaN: true }), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n));
  fc.assert(
    fc.property(value, fc.nat(20), fc.integer({ min: 1, max: 18 }), (value, scale, whole) => {
      const type = { kind: "decimal", precision: scale + whole, scale };
      expect(outcome(() => decodeValue(type, value))).toBe(outcome(() => parseCell(type, String(value))));
    }),
    { seed: 1, numRuns: 3_000 },
  );
});

test("a date-time in the usual spelling reads as it does in any other", () => {
  const number = (max, width = 2) => fc.nat(max).map((value) => String(value).padStart(width, "0"));
  const date = fc.tuple(number(9_999, 4), number(13), number(32)).map((parts) => parts.join("-"));
  const time = fc.tuple(number(24), number(60), number(60)).map((parts) => parts.join(":"));
  const fraction = fc.stringMatching(/^(\.\d{1,8})?$/);
  fc.assert(
    fc.property(date, time, fraction, fc.constantFrom("", "Z"), (date, time, fraction, zone) => {
      const read = (text) => outcome(() => parseMoment(text));
      expect(read(`${date} ${time}${fraction}${zone}`)).toEqual(read(`${date}t${time}${fraction}${zone}`));
      expect(read(date)).toEqual(read(`${date} 0:00`));
    }),
    { seed: 1, numRuns: 2_000 },
  );
});

const counting = (limit) => `with recursive t (n) as (select 1 union all select n + 1 from t ${limit})`;

function open() {
  const file = path.join(scratchFolder(), "source.db");
  const source = sqliteSource(file);
  afterTest(() => source.close());
  const read = (query, consume, { signal } = new AbortController()) =>
    source.read({ relation: { query }, signal }, { warn() {} }, consume);
  const firstRow = (query) =>
    read(query, async ({ columns, batches }) => {
      for await (const batch of batches)
        return Object.fromEntries(columns.map(({ name }, index) => [name, cellsOf(batch, index)[0]]));
    });
  const write = (sql, to = file) => new Sqlite(to, { timeout: 0 }).exec(sql).close();
  return { file, source, read, firstRow, write };
}

test("a read sees a table that has been altered, and a file that has been replaced", async () => {
  const { file, firstRow, write } = open();
  write("pragma journal_mode = wal; create table t (a int); insert into t values (1)");
  expect(await firstRow("select * from t")).toEqual({ a: 1n });
  write("alter table t add b text default 'x'; alter table t drop a");
  expect(await firstRow("select * from t")).toEqual({ b: "x" });

  const other = open();
  other.write("create table t (a int); insert into t values (1)");
  expect(await other.firstRow("select * from t")).toEqual({ a: 1n });
  write("create table t (c int); insert into t values (2)", `${file}.new`);
  fs.renameSync(`${file}.new`, other.file);
  expect(await other.firstRow("select * from t")).toEqual({ c: 2n });
});

test("a read that fails or is given up leaves no lock", async () => {
  const { read, firstRow, write } = open();
  write(`create table big as ${counting("limit 200000")} select cast(n as int) as n from t`);
  expect(await firstRow("select * from big")).toEqual({ n: 1n });
  write("delete from big where n = 1");
  const toTheEnd = async ({ batches }) => {
    for await (const _ of batches);
  };
  await expect(read("select iif(n < 150000, n, json('{')) as n from big", toTheEnd)).rejects.toThrow("malformed JSON");
  write("delete from big where n = 2");
  await expect(firstRow("delete from big returning n")).rejects.toThrow("readonly");
  expect(await firstRow("select cast(min(n) as int) as n from big")).toEqual({ n: 3n });
});

test("what was written while the source was open is in the file itself once it has closed", async () => {
  const { file, source, firstRow, write } = open();
  write("pragma journal_mode = wal; create table t (a int)");
  await firstRow("select * from t");
  write("insert into t values (1)");
  await source.close();
  expect(fs.readdirSync(path.dirname(file))).toEqual(["source.db"]);
});

test("a statement that never gives a row holds up neither this thread nor another read, and can be stopped", async () => {
  const { read, firstRow, write } = open();
  write("create table one (a int); insert into one values (1)");
  const stop = new AbortController();
  const endless = read(`${counting("")} select max(n + a) as n from t, one`, () => {}, stop);
  expect(await firstRow("select * from one")).toEqual({ a: 1n });
  stop.abort(new Error("Enough."));
  await expect(endless).rejects.toThrow("Enough.");
  write("delete from one");
});

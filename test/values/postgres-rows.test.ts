import fc from "fast-check";
import { DataRows } from "../../src/connectors/postgres/data-rows";
import { decode } from "../../src/connectors/postgres/decoders";
import { postgresSource } from "../../src/connectors/postgres/reader";
import { cellsIn, cellsOf } from "../../src/model/batches";
import { parseCell } from "../../src/model/cell-text";
import { afterTest } from "../support/cleanup";
import { describeOn, postgres } from "../support/engines";
import { proxyTo } from "../support/proxy";

const int32 = (value) => Buffer.of(value >> 24, value >> 16, value >> 8, value);

function message(code, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from(code), int32(body.length + 4), body]);
}

test("rows and the messages round them may be cut at any byte", () => {
  const texts = ["größe", null, "", "D"];
  const rows = texts.map((text) =>
    message("D", [0, 1], int32(text === null ? -1 : Buffer.byteLength(text)), text ?? ""),
  );
  const [bound, notice, complete, ready] = [
    message("2"),
    message("N", "Mhm\0\0"),
    message("C", "x\0"),
    message("Z", "I"),
  ];
  const bytes = Buffer.concat([bound, rows[0], rows[1], notice, rows[2], rows[3], complete, ready]);
  const cuts = [...bytes.keys()].map((at) => [bytes.subarray(0, at), bytes.subarray(at)]);
  for (const packets of [...cuts, [...bytes].map((byte) => Buffer.of(byte))]) {
    const events = [];
    const reader = new DataRows({
      decode,
      rows: (chunk) => events.push(cellsIn(chunk.column({ type: { kind: "text" } }, 0))),
      others: (other) => events.push(Buffer.from(other)),
      ready: () => events.push("ready"),
    });
    for (const packet of packets) reader.receive(packet);
    expect(events).toEqual([bound, notice, texts, complete, "ready", ready]);
  }
});

describeOn(postgres, (engine) => {
  const { signal } = new AbortController();

  async function open(through = async (settings) => ({ settings })) {
    const db = await engine.create();
    const route = await through(db.settings);
    const source = await postgresSource(route.settings);
    afterTest(() => source.close());
    const read = (query, mappings) =>
      source.read({ relation: { query }, signal }, { mappings, warn() {} }, async ({ columns, batches }) => {
        const all = [];
        for await (const batch of batches) all.push(batch);
        const cells = columns.map((_, index) => all.flatMap((batch) => cellsOf(batch, index)));
        return { types: columns.map(({ type }) => type), cells, batches: all.length };
      });
    return { db, route, source, read };
  }

  async function expectAsText(read, type, values) {
    const { types, cells } = await read(`select v::${type} as a, v::${type}::text as b from ${values} as t (v)`);
    expect(types[0].kind).not.toBe("text");
    expect(cells[0]).toEqual(cells[1].map((text) => parseCell(types[0], text)));
  }

  test("a numeric of any precision and scale is what its text says", async () => {
    const { read } = await open();
    for (const precision of [1, 4, 5, 15, 16, 19, 20, 29, 38]) {
      const most = 10n ** BigInt(precision) - 1n;
      const edges = Array.from({ length: 128 }, (_, n) => [
        10n ** BigInt(n),
        -(2n ** BigInt(n)),
        10n ** BigInt(n) - 1n,
      ]);
      const random = fc.sample(fc.bigInt(-most, most), { seed: precision, numRuns: 40 });
      const values = [...edges.flat().filter((value) => value <= most && value >= -most), ...random];
      for (const scale of new Set([0, 1, 2, 3, 4, 9, precision].filter((scale) => scale <= precision))) {
        const list = values.map((value) => `${value}e-${scale}`);
        await expectAsText(read, `numeric(${precision},${scale})`, `unnest('{${list}}'::numeric[])`);
      }
    }
  });

  test("so is a time in any year, and the calendar ends to the microsecond", async () => {
    const { read } = await open();
    const moments = `(select generate_series(timestamp '0001-01-01', '9999-12-31', '7919 days 01:02:03.456789')
      union all select '9999-12-31 23:59:59.999999')`;
    for (const type of ["timestamp", "timestamptz", "date", "time"]) await expectAsText(read, type, moments);
    for (const moment of ["0001-12-31 23:59:59.999999 BC", "10000-01-01", "infinity", "-infinity"]) {
      for (const type of ["timestamp", "timestamptz", "date"])
        await expect(read(`select '${moment}'::${type} as odd`)).rejects.toThrow(/^Column "odd" .* years 1 to 9999/);
    }
  });

  test.each([
    "with t as (select 1 as n) select n, ';' as s from t order by 1; -- done; really",
    "set local work_mem = '8MB'; create temp table t on commit drop as select 1 as n;\nselect n, $$;$$ as s from t; ;",
    "select 1 as n, ';' as s /* ; */; do $$ begin perform 1; end $$",
    "declare c cursor for select 1 as n, ';' as s; fetch all from c",
    "begin; create temp table t (n int, s text) on commit drop; insert into t values (1, ';') returning *; commit",
  ])("a query runs as written: %s", async (query) => {
    expect((await (await open()).read(query)).cells).toEqual([[1], [";"]]);
  });

  test("each statement of a query may have a part's bounds", async () => {
    const { source } = await open();
    const inPart = "from generate_series(1, 9) n where ?AdfDynamicRangePartitionCondition";
    const query = `set local application_name = '$1'; create temp table t on commit drop as select n ${inPart};
      select n ${inPart} and n in (select n from t) order by n`;
    const reading = { relation: { query }, signal };
    const partitioning = { count: 3, column: "n", lower: "1", upper: "9" };
    const rows = [];
    for (const slice of await source.slices(reading, partitioning, { warn() {} })) {
      await source.read(reading, { portion: { slice }, warn() {} }, async ({ batches }) => {
        for await (const batch of batches) rows.push(cellsOf(batch, 0));
      });
    }
    expect(rows).toHaveLength(3);
    expect(rows.flat()).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9]);
  });

  test("a query that gives no result, or two, fails, and the next read works", async () => {
    const { read } = await open();
    for (const [query, fault] of [
      ["select 1 as a; select 2 as b", "more than one result"],
      ["set local work_mem = '8MB'", "returns no rows"],
      ["-- nothing", "returns no rows"],
      ["copy (select 1) to stdout", "returns no rows"],
      ["create temp table t (n int); copy t from stdin", "Make it a SELECT"],
      ["select 1 as a; /* open", "unterminated"],
      ["select 1 / (200000 - n) as a from generate_series(1, 200000) n", "division by zero"],
    ]) {
      await expect(read(query)).rejects.toThrow(fault);
      expect((await read("select 1 as a")).cells).toEqual([[1]]);
    }
  });

  test("columns that are not picked cannot fail, even without a binary form", async () => {
    const { read } = await open();
    const query = "select 'infinity'::date as a, 1::money as b, (acldefault('r', 10))[1] as c, 5 as d";
    expect((await read(query, [{ source: "d", sink: "d" }])).cells).toEqual([[5]]);
  });

  test("values large and small arrive whole, with notices between their rows", async () => {
    const { db, read } = await open();
    const noisy = db.table("noisy");
    await db.run(
      `create function ${noisy}(n int) returns int language plpgsql as $$ begin raise notice 'hm'; return n; end $$`,
    );
    const length = (n) => (n % 100 < 2 ? 1_500_000 : 10_000);
    const { cells, batches } = await read(`select ${noisy}(n) as n,
      case when n % 7 > 0 then repeat((n % 90 + 10)::text, case when n % 100 < 2 then 1500000 else 10000 end) end as v
      from generate_series(1, 400) n`);
    expect(cells[0]).toHaveLength(400);
    const expected = (n) => (n % 7 > 0 ? String((n % 90) + 10).repeat(length(n)) : null);
    expect(cells[1].findIndex((text, row) => text !== expected(row + 1))).toBe(-1);
    expect(batches).toBeGreaterThan(8);
    expect(batches).toBeLessThan(30);
  });

  test("rows take two round trips, and each question about a watermark takes one", async () => {
    const { db, route, source, read } = await open(proxyTo);
    await db.run(`create table ${db.table("t")} as select 1::bigint as n, now()::timestamptz as at`);
    const reading = { relation: { schema: db.schema, table: "t" }, signal };
    // The first time, the types' names are looked up.
    const columns = await source.watermarkColumns(reading, ["at"]);
    let sent = 0;
    route.inject({ from: "client", at: () => !++sent });
    await source.watermarkColumns(reading, ["at"]);
    await source.highest(reading, columns, "2020-01-01");
    await source.now(reading);
    await source.countNull(reading, columns);
    expect(sent).toBe(4);
    await read(`select * from ${db.table("t")}`);
    expect(sent).toBe(6);
  });

  test("a watermark whose type has changed since it was described is not misread", async () => {
    const { source } = await open();
    const [column] = await source.watermarkColumns({ relation: { query: "select 1 as n" }, signal }, ["n"]);
    const changed = { relation: { query: "select 1.5 as n" }, signal };
    await expect(source.highest(changed, [column], null)).rejects.toThrow("type changed");
  });
});

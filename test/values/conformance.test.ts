import { ENGINES, postgres, sqlite, sqlserver, unlessBabelfish } from "../support/engines";
import { createRoute, csv, describePair, keepsMicroseconds, parquet, SINKS, sqlServerIn } from "./routes";
import { ROWS } from "./samples";
import { hasSeventhDigit, POSTGRES_OWN_TYPES, SOURCE_TYPES } from "./source-types";
import { inMicroseconds, plain } from "./spellings";
import { createTable } from "./tables";
import { inDuckDb, promised } from "./type-page";

jest.setTimeout(180_000);

/** One line for each value that differs. CSV must match to the letter, except for how a float is spelt. */
function differences(sink, columns, found, narrows = keepsMicroseconds(sink)) {
  return columns.flatMap(({ name, form, values }) => {
    const comparable = (text) => (sink === csv && !form.startsWith("float") ? text : plain(form, text));
    expect(found[name].values).toHaveLength(values.length);
    return values
      .map((text, row) => ({ name, row, sent: narrows ? inMicroseconds(form, text) : text }))
      .map((cell) => ({ ...cell, arrived: found[name].values[cell.row] }))
      .filter(({ sent, arrived }) => comparable(sent) !== comparable(arrived))
      .slice(0, 3)
      .map((cell) => JSON.stringify(cell));
  });
}

function expectTypesOfPage(source, sink, columns, found) {
  if (sink === csv) return;
  const onPage = (column) => {
    const type = promised(source, column).sinks[sink.name];
    if (sink === parquet) return inDuckDb(type);
    // Its catalogue gives the name alone. The sizes show in the values.
    return sink === sqlserver ? type.replace(/\(.*/, "") : type;
  };
  expect(columns.map(({ name }) => [name, found[name].type])).toEqual(
    columns.map((column) => [column.name, onPage(column)]),
  );
}

const LONG_ROWS = 10_000;
const FILLER = "é".repeat(700);

/** About eight batches, or 3,500 TDS packets. Rows differ in length, so packets end inside values of every column. */
async function createLongTable(db) {
  const digit = `(select 0 as d ${[..."123456789"].map((d) => `union all select ${d}`).join(" ")})`;
  const numbers = `(select a.d + b.d * 10 + c.d * 100 + e.d * 1000 as n from ${digit} a, ${digit} b, ${digit} c, ${digit} e) s`;
  const [amount, at, note] = new Map([
    [sqlite, ["decimal_text(38,10)", "datetime(6)", "text"]],
    [postgres, ["numeric(38,10)", "timestamp", "text"]],
    [sqlserver, ["decimal(38,10)", "datetime2(6)", "nvarchar(900)"]],
  ]).get(db.engine);
  const cast = (text, type) => (db.engine === sqlite ? text : `cast(${text} as ${type})`);
  await db.run(`create table ${db.table("long")} (n int, amount ${amount}, moment ${at}, note ${note})`);
  await db.run(`insert into ${db.table("long")} select n,
    ${cast("concat('1234567890123456789', n, '.0123456789')", amount)},
    ${cast("concat('2024-06-01 10:00:00.', 100000 + n)", at)},
    case when n % 7 > 0 then concat(n, substring(${db.text(FILLER)}, 1, 700 - n % 13)) end from ${numbers}`);
  const column = (name, form, text) => ({ name, form, values: Array.from({ length: LONG_ROWS }, (_, n) => text(n)) });
  return [
    column("n", "number", String),
    column("amount", "number", (n) => `1234567890123456789${n}.0123456789`),
    column("moment", "datetime", (n) => `2024-06-01 10:00:00.${100000 + n}`),
    column("note", "text", (n) => (n % 7 > 0 ? n + FILLER.slice(n % 13) : null)),
  ];
}

function declareTests(source, sink) {
  const types = SOURCE_TYPES.get(source);
  const finest = types.filter(hasSeventhDigit);
  const asText = { DataLoadingBehaviorSettings: { dataLoadingBehavior: "FullLoad", tidemark: { times: "text" } } };

  test("every type arrives as the type page says, and so does a result of many batches", async () => {
    const columns = types.filter((column) => !finest.includes(column));
    const zoned = columns.filter(({ form }) => form === "instant");
    const route = await createRoute(source, sink);
    if (source === postgres) await route.from.run(POSTGRES_OWN_TYPES.replaceAll("$schema", route.from.schema));
    await createTable(route.from, "wide", columns);
    await createTable(route.from, "zoned", zoned);
    const long = await createLongTable(route.from);
    await route.add("wide");
    await route.add("long");
    await route.add("zoned", asText);
    expect(await route.run()).toEqual([ROWS, LONG_ROWS, ROWS]);

    const found = await route.read("wide");
    expect(Object.keys(found)).toEqual(["n", ...columns.map(({ name }) => name)]);
    expect(differences(sink, columns, found)).toEqual([]);
    expectTypesOfPage(source, sink, columns, found);
    expect(differences(sink, long, await route.read("long"))).toEqual([]);
    // Compared as CSV is: to the letter, offsets included.
    expect(differences(csv, zoned, await route.read("zoned"))).toEqual([]);
  });

  if (finest.length === 0) return;
  const withSevenDigits = unlessBabelfish(sqlServerIn(source, sink), "keeps six fractional digits");

  withSevenDigits(`a seventh digit is ${keepsMicroseconds(sink) ? "dropped, never rounded" : "kept"}`, async () => {
    const route = await createRoute(source, sink);
    await createTable(route.from, "fine", finest);
    await route.add("fine");
    expect(await route.run()).toEqual([ROWS]);
    const found = await route.read("fine");
    expect(differences(sink, finest, found)).toEqual([]);
    expectTypesOfPage(source, sink, finest, found);
  });

  unlessBabelfish(source, "keeps six fractional digits")("`times: text` on the pipeline loses nothing", async () => {
    const route = await createRoute(source, sink, { times: "text" });
    await createTable(route.from, "fine", finest);
    await route.add("fine");
    expect(await route.run()).toEqual([ROWS]);
    expect(differences(csv, finest, await route.read("fine"))).toEqual([]);
  });
}

for (const source of ENGINES) for (const sink of SINKS) describePair(source, sink, declareTests);

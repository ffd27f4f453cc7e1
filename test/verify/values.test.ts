import { describeOn, ENGINES, isBabelfish, postgres, sqlite, sqlserver } from "../support/engines";
import { createRoute, describePair, SINKS } from "../values/routes";
import { ROWS } from "../values/samples";
import { hasSeventhDigit, POSTGRES_OWN_TYPES, SOURCE_TYPES } from "../values/source-types";
import { createTable, quoted } from "../values/tables";
import { differences, verify } from "./verifying";

jest.setTimeout(300_000);

const AS_TEXT = { DataLoadingBehaviorSettings: { dataLoadingBehavior: "FullLoad", tidemark: { times: "text" } } };

async function findings(site, only) {
  return (await verify(site, { strict: true, only })).objects.map(differences);
}

for (const source of ENGINES) {
  for (const sink of SINKS) {
    describePair(source, sink, () => {
      test("every type compares equal, and a changed value does not", async () => {
        const keepsSix = isBabelfish && [source, sink].includes(sqlserver);
        const columns = SOURCE_TYPES.get(source).filter((column) => !keepsSix || !hasSeventhDigit(column));
        const { site, from, add, run } = await createRoute(source, sink);
        if (source === postgres) await from.run(POSTGRES_OWN_TYPES.replaceAll("$schema", from.schema));
        await createTable(from, "wide", columns);
        await createTable(
          from,
          "times",
          columns.filter(({ form }) => /time|instant/.test(form)),
        );
        await add("wide");
        await add("times", AS_TEXT);
        expect(await run()).toEqual([ROWS, ROWS]);
        const { objects } = await verify(site, { strict: true });
        expect(objects).toMatchObject([1, 2].map(() => ({ status: "matches", rows: ROWS, leftOutColumns: [] })));

        const { name, values } = columns.find(({ form, declared }) => form === "text" && /^n?text$/.test(declared));
        await from.run(`update ${from.table("wide")} set ${quoted(name)} = '' where n = ${values.indexOf(null)}`);
        expect(await findings(site, [1])).toEqual([["all: 1 missing, 1 outdated"]]);
      });
    });
  }
}

// [the source's type in SQLite, the value, the sink's type, another value]
const EVERYWHERE = [
  ["decimal_text(38,20)", "12", "int", "13"],
  ["text", "007", "int", "008"],
  ["boolean", "1", "int", "0"],
  ["real", "0.1", "decimal(9,2)", "0.11"],
  ["real", "-0", "float", "1e-300"],
  ["datetime", "2024-06-01 00:00:00", "date", "2024-06-01 00:00:01"],
  ["blob", "0x00A8", "varchar(9)", "0x00A9"],
  ["decimal(9,2)", "1.5", "varchar(9)", "1.51"],
];
const ON_SERVERS = [
  ["text", "abc", "char(5)", "abC"],
  ["text", "abc  ", "varchar(5)", "abc "],
  ["integer", "12", "char(5)", "13"],
  ["real", "0.0124", "real", "0.0125"],
  ["time", "23:59:59.9999999", "time(6)", "23:59:59.9999989"],
  ["datetimeoffset", "2024-06-01 02:00:00+05:30", "varchar(40)", "2024-05-31 20:30:00+00:00"],
];
const OWN_TYPES = new Map([
  [
    sqlite,
    [
      ["text", "12", "string", "12.0"],
      ["text", "1.50", "numeric", "1.51"],
      ["decimal(9,2)", "1.5", "numeric", "1.05"],
      ["integer", "12", "", "13"],
      ["real", "0.1", "", "0.2"],
      ["datetimeoffset", "2024-06-01 02:00:00+05:30", "datetime(0)", "2024-06-01 02:00:00+05:00"],
      ["datetimeoffset", "2024-06-01 02:00:00+05:30", "datetimeoffset", "2024-05-31 20:30:00+00:00"],
    ],
  ],
  [
    postgres,
    [
      ...ON_SERVERS,
      ["integer", "1200", "numeric(5,-2)", "1300"],
      ["text", "1e2", "numeric", "1e3"],
      ["boolean", "1", "numeric(50,2)", "0"],
      ["text", '{"b":1,  "a":1}', "json", '{"b":1, "a":1}'],
      ["datetime", "2024-06-01 10:00:00.1234567", "timestamptz", "2024-06-01 10:00:00.1234577"],
      ["datetimeoffset", "2024-06-01 02:00:00+05:30", "timestamp", "2024-06-01 02:00:00+05:00"],
    ],
  ],
  [
    sqlserver,
    [
      ...ON_SERVERS,
      ["decimal_text(38,20)", "922337203685477.5807", "money", "922337203685477.5806"],
      ["datetime", "2024-06-01 23:59:59.997", "datetime", "2024-06-01 23:59:59.993"],
      ["datetimeoffset", "2024-06-01 02:00:00+05:30", "datetime2", "2024-06-01 02:00:00+05:00"],
    ],
  ],
]);

for (const engine of ENGINES) {
  describeOn(engine, () => {
    test("a table's own types raise no alarm, and hide no change", async () => {
      const cases = [...EVERYWHERE, ...OWN_TYPES.get(engine)];
      const { site, from, add, run } = await createRoute(sqlite, engine);
      // Row n has its value in column n, and NULL in the others.
      const createSource = (pick) =>
        createTable(
          from,
          "t",
          cases.map((each, n) => ({
            name: `c${n}`,
            declared: each[0],
            form: { blob: "binary", real: "float64" }[each[0]] ?? "text",
            values: cases.map((_, row) => (row === n ? each[pick] : null)),
          })),
        );
      await createSource(1);
      await site.dw.run(
        `create table ${site.dw.table("t_copy")} (n int, ${cases.map((each, n) => `c${n} ${each[2]}`)})`,
      );
      await add("t");
      expect(await run()).toEqual([cases.length]);
      expect((await verify(site, { strict: true })).objects).toMatchObject([{ status: "matches", leftOutColumns: [] }]);
      await from.run("drop table t");
      await createSource(3);
      expect(await findings(site)).toEqual([[`all: ${cases.length} missing, ${cases.length} outdated`]]);
    });

    test("a column that the table computes or rewrites is left out by name", async () => {
      const { site, from, add, run } = await createRoute(sqlite, engine);
      const [declared, value, target] = new Map([
        [sqlite, ["blob", "0x00", ""]],
        [postgres, ["text", '{"b":1,  "a":1}', "jsonb"]],
        [sqlserver, ["text", "<a  b='1'></a>", "xml"]],
      ]).get(engine);
      await createTable(from, "t", [
        { name: "next", declared: "int", values: ["99"] },
        { name: "body", declared, form: declared === "blob" ? "binary" : "text", values: [value] },
      ]);
      const next = engine === sqlserver ? "as n + 1" : "int generated always as (n + 1) stored";
      await site.dw.run(`create table ${site.dw.table("t_copy")} (n int, "next" ${next}, body ${target})`);
      await add("t");
      expect(await run()).toEqual([1]);
      expect((await verify(site, { strict: true })).objects).toMatchObject([
        { status: "matches", leftOutColumns: [{ name: "next" }, { name: "body" }] },
      ]);
    });
  });
}

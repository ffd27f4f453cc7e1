import mssql from "mssql";
import * as postgresTypes from "../../src/connectors/postgres/types";
import * as sqliteTypes from "../../src/connectors/sqlite/types";
import * as sqlServerTypes from "../../src/connectors/sqlserver/types";
import { formatCell, parseCell } from "../../src/model/cell-text";
import { encode } from "../formats/coding";
import { ENGINES, postgres, sqlite, sqlserver } from "../support/engines";
import { parquetColumns } from "./files";
import { SOURCE_TYPES } from "./source-types";
import { codeIn, inDuckDb, promised, tableUnder } from "./type-page";

// No server is needed here. The conformance suite holds the same page against what real engines create.

/** As the driver describes a column of this type. */
function sqlServerColumn(declared) {
  const [name, first, second] = declared.replace("rowversion", "binary(8)").split(/[(,)]/);
  const length = first === "max" ? 65_535 : first * (name.startsWith("n") ? 2 : 1);
  const sizes = { length, precision: Number(first), scale: Number(second || first) };
  return sqlServerTypes.toField({ type: { declaration: name }, ...(first && sizes) });
}

const COLUMN_OF = new Map([
  [sqlserver, sqlServerColumn],
  [sqlite, (declared) => ({ type: sqliteTypes.typeOfDeclared(declared) })],
  [
    postgres,
    (declared) => ({
      type: postgresTypes.typeOfDeclared(declared),
      native: declared.startsWith("$schema") ? undefined : { engine: postgresTypes.ENGINE, type: declared },
    }),
  ],
]);

async function parquetTypes(columns) {
  return (await parquetColumns(await encode("parquet", columns, []))).map(({ type }) => type);
}

const listedFor = (source) =>
  tableUnder(`From ${source.name}`).flatMap(({ type }, index) => codeIn(type).map((listed) => `${index} ${listed}`));
const namesListedFor = (source) => listedFor(source).map((listed) => listed.replace(/^\d+ |\(.*\)/g, ""));
const refusedFor = (source) => codeIn(tableUnder("Refused types").find((row) => row.source === source.name).types);

describe.each(ENGINES)("the table for $name", (source) => {
  // No value can be put into a rowversion, so the conformance suite has none.
  const types = [...SOURCE_TYPES.get(source), ...(source === sqlserver ? [{ name: "v", declared: "rowversion" }] : [])];

  test("says what the code does", async () => {
    const columns = types.map(({ name, declared, reportedAs = declared }) => ({
      ...COLUMN_OF.get(source)(reportedAs),
      name,
    }));
    const inParquet = await parquetTypes(columns);
    const inCode = columns.map((column, index) => ({
      name: column.name,
      Parquet: inParquet[index],
      CSV: column.type.kind,
      "SQL Server": sqlServerTypes.declare(column, false),
      PostgreSQL: postgresTypes.declare(column),
      SQLite: sqliteTypes.declare(column),
    }));
    const onPage = types.map((type) => {
      const { sinks } = promised(source, type);
      return { name: type.name, ...sinks, Parquet: inDuckDb(sinks.Parquet) };
    });
    expect(onPage).toEqual(inCode);
  });

  test("lists no type that the conformance suite leaves out", () => {
    const tried = types.map((type) => promised(source, type).listed);
    expect(listedFor(source).filter((listed) => !tried.includes(listed))).toEqual([]);
  });
});

test("every type that the SQL Server driver knows is in the table if the code copies it, and else refused", () => {
  const known = Object.values(mssql.TYPES).map(({ declaration }) => declaration);
  const copied = known.filter((name) => sqlServerColumn(name).type);
  expect(new Set(namesListedFor(sqlserver))).toEqual(new Set([...copied, "rowversion"]));
  expect(refusedFor(sqlserver).filter((name) => sqlServerColumn(name).type)).toEqual([]);
  expect(refusedFor(postgres).map(postgresTypes.typeOfDeclared)).toEqual([undefined]);
});

test("each text form's example is what the code writes", () => {
  const types = {
    integer: { bits: 64 },
    decimal: { precision: 27, scale: 13 },
    float: { bits: 32 },
    time: { digits: 7 },
    datetime: { digits: 3 },
    instant: { digits: 7 },
  };
  const forms = tableUnder("Text forms");
  for (const { form, example, notes } of forms) {
    const type = { kind: form, ...types[form] };
    const texts = codeIn(form === "float" ? example + notes : example);
    expect(texts.map((text) => formatCell(type, parseCell(type, text)))).toEqual(texts);
  }
  const used = ENGINES.flatMap((source) => tableUnder(`From ${source.name}`).map((row) => row.CSV));
  expect(new Set(forms.map(({ form }) => form))).toEqual(new Set(used));
});

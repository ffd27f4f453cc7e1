import { postgres, sqlite, sqlserver } from "../support/engines";
import * as s from "./samples";

// Each source's types, as [declared, sample, notes]. The notes are:
//   reportedAs   the type that the engine reports, where that is another
//   listedAs     its name on the type page, where that is another

const XML = s.oneOf("text", '<a b="1">é &amp; 😀</a>', "<a/>");
const UTC = ["+00:00"];

const SQL_SERVER = [
  ["bit", s.booleans()],
  ["tinyint", s.bytesAsIntegers()],
  ["smallint", s.signed(16)],
  ["int", s.signed(32)],
  ["bigint", s.signed(64)],
  ["real", s.floats(32)],
  ["float", s.floats(64)],
  ["decimal(1,0)", s.decimals(1, 0)],
  ["decimal(15,4)", s.decimals(15, 4)],
  ["decimal(18,9)", s.decimals(18, 9)],
  ["decimal(38,0)", s.decimals(38, 0)],
  ["decimal(38,20)", s.decimals(38, 20)],
  ["decimal(38,38)", s.decimals(38, 38)],
  ["numeric(9,2)", s.decimals(9, 2)],
  ["numeric(21,2)", s.decimals(21, 2)],
  ["money", s.signed(64, 4)],
  ["smallmoney", s.signed(32, 4)],
  ["date", s.dates()],
  ["smalldatetime", s.wholeMinutes()],
  ["datetime", s.coarseDatetimes()],
  ...[0, 3, 6, 7].flatMap((digits) => [
    [`time(${digits})`, s.times(digits)],
    [`datetime2(${digits})`, s.datetimes(digits)],
    [`datetimeoffset(${digits})`, s.instants(digits)],
  ]),
  ["uniqueidentifier", s.uuids()],
  ["char(20)", s.padded(s.latinTexts())],
  ["varchar(20)", s.latinTexts()],
  ["varchar(max)", s.latinTexts()],
  ["text", s.latinTexts()],
  ["nchar(20)", s.padded(s.oneOf("text", "", "a ", "日本語", "e\u0301"))],
  ["nvarchar(20)", s.texts()],
  ["nvarchar(max)", s.texts()],
  ["ntext", s.texts()],
  ["xml", XML],
  ["binary(5)", s.binaries(5, 5)],
  ["varbinary(20)", s.binaries(0, 20)],
  ["varbinary(max)", s.binaries(0, 20)],
  ["image", s.binaries(0, 20)],
];

const POSTGRES = [
  ["boolean", s.booleans()],
  ["smallint", s.signed(16)],
  ["integer", s.signed(32)],
  ["bigint", s.signed(64)],
  ["real", s.floats(32)],
  ["double precision", s.floats(64)],
  ["numeric(15,4)", s.decimals(15, 4)],
  ["numeric(21,2)", s.decimals(21, 2)],
  ["numeric(38,0)", s.decimals(38, 0)],
  ["numeric(38,20)", s.decimals(38, 20)],
  ["numeric(50,10)", { ...s.decimals(50, 10), form: "text" }],
  ["numeric(5,-2)", s.oneOf("text", "0", "-9999900", "1200"), { listedAs: "numeric(50,10)" }],
  ["numeric(2,5)", s.oneOf("text", "0.00099", "-0.00001"), { listedAs: "numeric(50,10)" }],
  ["numeric", s.oneOf("text", "1.50", "NaN", "-Infinity", `1${"0".repeat(60)}.${"0".repeat(60)}1`)],
  ["date", s.dates()],
  ...[0, 3, 6].flatMap((digits) => [
    [`time(${digits}) without time zone`, s.times(digits)],
    [`timestamp(${digits}) without time zone`, s.datetimes(digits)],
    [`timestamp(${digits}) with time zone`, s.instants(digits, UTC)],
  ]),
  ["uuid", s.uuids()],
  ["character(20)", s.padded(s.texts(), (text) => [...text].length)],
  ["character varying(10)", s.texts()],
  ["character varying(3000)", s.texts()],
  ["character varying", s.texts()],
  ["text", s.texts()],
  ["bytea", s.binaries(0, 20)],
  ["json", s.oneOf("text", '{"b":1,  "a":1.0, "a":2}', "null")],
  ["jsonb", s.oneOf("text", '{"a": [1.50, null], "é": "\\""}', "12345678901234567890123", "null")],
  ["xml", XML],
  ["interval", s.oneOf("text", "P1Y2M3DT4H5M6.000007S", "PT0S", "P-1M2DT-3H")],
  ["time with time zone", s.oneOf("text", "10:00:00.5+05:30", "24:00:00+00")],
  ["inet", s.oneOf("text", "192.0.2.1/24", "2001:db8::1")],
  ["integer[]", s.oneOf("text", "{}", "{1,NULL}", "{{1,2},{3,4}}", "[0:1]={5,6}")],
  ["text[]", s.oneOf("text", '{"a,b","NULL",NULL,"","\\\\"}')],
  ["numeric(5,2)[]", s.oneOf("text", "{1.50,-999.99}"), { listedAs: "integer[]" }],
  ["$schema.mood", s.oneOf("text", "sad", "so so"), { listedAs: "enum" }],
  ["$schema.price", s.decimals(9, 2), { reportedAs: "numeric(9,2)" }],
];

const SQLITE = [
  ...["boolean", "bool", "bit"].map((name) => [name, s.booleans()]),
  ...["integer", "tinyint", "bigint"].map((name) => [name, s.signed(64)]),
  ...["real", "float", "double"].map((name) => [name, s.floats(64)]),
  ["decimal(15,4)", s.decimals(15, 4)],
  ["numeric(9,2)", s.decimals(9, 2)],
  ["decimal_text(9,2)", s.decimals(9, 2)],
  // In a numeric column SQLite itself keeps only 15 digits of a fraction.
  ["decimal(20,4)", s.decimals(15, 4)],
  ["numeric(19,0)", s.signed(64)],
  ["decimal_text(38,20)", s.decimals(38, 20)],
  ["money", s.decimals(15, 4)],
  ["smallmoney", s.signed(32, 4)],
  ...["decimal", "numeric"].map((name) => [name, s.oneOf("text", "1.5", "9223372036854775807", "n/a")]),
  ["date", s.dates()],
  ["time(3)", s.times(3)],
  ["datetime(0)", s.datetimes(0)],
  ["datetime(6)", s.datetimes(6)],
  ["datetimeoffset(6)", s.instants(6)],
  ...["time", "time without time zone"].map((name) => [name, s.times(7)]),
  ...["datetime", "datetime2", "smalldatetime", "timestamp", "timestamp without time zone"].map((name) => [
    name,
    s.datetimes(7),
  ]),
  ...["datetimeoffset", "timestamptz", "timestamp with time zone"].map((name) => [name, s.instants(7)]),
  ...["uuid", "uniqueidentifier"].map((name) => [name, s.uuids()]),
  ...["text", "varchar(3)", "clob"].map((name) => [name, s.texts()]),
  ["", s.texts(), { listedAs: "text" }],
  ["json", s.oneOf("text", '{"a": 1}', "12")],
  ...["blob", "varbinary", "bytea", "image"].map((name) => [name, s.binaries(0, 20)]),
];

function named(types) {
  return types.map(([declared, sample, notes], index) => ({
    name: `c${index}_${declared.replace(/\W+/g, "_")}`,
    declared,
    ...sample,
    ...notes,
  }));
}

export const SOURCE_TYPES = new Map([
  [sqlserver, named(SQL_SERVER)],
  [postgres, named(POSTGRES)],
  [sqlite, named(SQLITE)],
]);

export const POSTGRES_OWN_TYPES =
  "create type $schema.mood as enum ('sad', 'so so'); create domain $schema.price as numeric(9,2)";

export function hasSeventhDigit({ form, values }) {
  return /time|instant/.test(form) && values.some((text) => /\.\d{7}/.test(text));
}

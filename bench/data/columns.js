// A row follows from its number `n`, in the same way on each engine. So DuckDB can tell what any output must hold
// without reading the source. Kept tables are named by their size alone: after a change here, run with --drop.

const STANDARD = {
  text: (value) => `'${value}'`,
  flag: (condition) => condition,
  time: (seconds, microseconds) =>
    `timestamp '2024-01-01' + (${seconds}) * interval '1 second' + (${microseconds}) * interval '1 microsecond'`,
};

const TRANSACT_SQL = {
  text: (value) => `N'${value}'`,
  flag: (condition) => `case when ${condition} then 1 else 0 end`,
  time: (seconds, microseconds) =>
    `dateadd(microsecond, cast(${microseconds} as int),
      dateadd(second, cast(${seconds} as int), cast('2024-01-01' as datetime2(6))))`,
};

/** So many decimal digits, up to 9, that neither repeat nor compress. */
function digits(count, seed) {
  const scattered = `(n * ${seed} % 1000000007) * (n % 99991 + ${seed}) % 999999937`;
  return `substring(cast(1000000000 + ${scattered} as varchar(10)), ${11 - count}, ${count})`;
}

const GUID = `concat(${digits(8, 48271)}, '-', ${digits(4, 16807)}, '-4', ${digits(3, 69621)}, '-a', ${digits(3, 39373)},
  '-', ${digits(9, 40692)}, 'bcd')`;

function note({ text }) {
  const words = [
    text("Order "),
    digits(9, 40014),
    text(" for 東京, parcel "),
    digits(9, 41358),
    text(", leave at the door"),
  ];
  return `case when n % 10 <> 0 then concat(${words}) end`;
}

/** Name, type on PostgreSQL and DuckDB, type on SQL Server, value. */
const COLUMNS = [
  ["id", "int", "int", () => "n"],
  ["account", "bigint", "bigint", () => "n * 2654435761 % 999999999989"],
  ["guid", "uuid", "uniqueidentifier", () => GUID],
  ["name", "varchar(50)", "nvarchar(50)", ({ text }) => `concat(${text("Zoë Müller ")}, n * 31 % 50021)`],
  ["note", "varchar(200)", "nvarchar(200)", note],
  ["code", "varchar(20)", "varchar(20)", () => "concat('SKU-', n * 17 % 1009)"],
  ["amount", "decimal(18,4)", "decimal(18,4)", () => "cast(n * 7919 % 999999937 as decimal(12,0)) * 0.0001"],
  ["ratio", "float8", "float", () => "cast(n as double precision) / 7"],
  ["active", "boolean", "bit", ({ flag }) => flag("n % 3 = 0")],
  ["created", "timestamp", "datetime", ({ time }) => time("n * 37 % 31536000", "0")],
  // It rises with `n`, and a million rows span less than a day.
  ["updated", "timestamp", "datetime2(6)", ({ time }) => time("(n - n % 20) / 20", "n % 20 * 49999")],
];

function columnsOn(engine) {
  const isTransact = engine === "sqlserver";
  return COLUMNS.map(([name, standard, transact, value]) => ({
    name,
    type: isTransact ? transact : standard,
    value: value(isTransact ? TRANSACT_SQL : STANDARD),
  }));
}

/** The columns, as `create table` takes them. */
function definitions(engine) {
  return columnsOn(engine).map(({ name, type }) => `${name} ${type}`);
}

/** The query for the rows numbered from `first` to `last`. */
function selectRows(engine, first, last) {
  const values = columnsOn(engine).map(({ name, type, value }) => `cast(${value} as ${type}) as ${name}`);
  return `select ${values} from (select cast(i as bigint) as n from generate_series(${first}, ${last}) as s(i)) as numbers`;
}

module.exports = { columnsOn, definitions, selectRows };

import fs from "node:fs";
import path from "node:path";

const PAGE = fs.readFileSync(path.join(__dirname, "../../docs/types.md"), "utf8");

export const codeIn = (text) => [...text.matchAll(/`([^`]*)`/g)].map(([, code]) => code);

/** The rows of the table under a heading, each by column title. */
export function tableUnder(heading) {
  const section = PAGE.split(/^#+ /m).find((section) => section.startsWith(`${heading}\n`));
  const [titles, , ...rows] = section
    .split("\n")
    .filter((line) => line.startsWith("|"))
    .map((line) => line.split("|").slice(1, -1));
  return rows.map((cells) => Object.fromEntries(cells.map((cell, index) => [titles[index].trim(), cell.trim()])));
}

const SIZE = /\b(2n|[npsd])\b/g;

/** The sizes that make `listed` spell `declared`, if they meet the row's condition, such as "p ≤ 15". */
function sizesFor(listed, declared, cell) {
  const pattern = listed.replace(/[()[\]]/g, "\\$&").replace(SIZE, "(?<$1>\\d+)");
  const match = new RegExp(`^${pattern}$`).exec(declared);
  if (!match) return undefined;
  const sizes = { ...match.groups };
  const [, size, sign, limit] = /([npsd]) ([≤>]) (\d+)/.exec(cell) ?? [];
  return !size || Number(sizes[size]) <= Number(limit) === (sign === "≤") ? sizes : undefined;
}

function spell(cell, sizes, declared) {
  if (cell === "same") return declared;
  const [code = cell] = codeIn(cell);
  return code
    .replace(SIZE, (size) => (size === "2n" ? sizes.n * 2 : sizes[size]))
    .replace(/nvarchar\((\d+)\)/, (type, length) => (length > 4000 ? "nvarchar(max)" : type));
}

/** What the page says that a source's column becomes, by sink, and under which `listed` name it says so. */
export function promised(source, { declared, reportedAs = declared, listedAs = reportedAs }) {
  for (const [index, { type, ...sinks }] of tableUnder(`From ${source.name}`).entries()) {
    for (const listed of codeIn(type)) {
      const sizes = sizesFor(listed, listedAs, type);
      if (!sizes) continue;
      const spelt = Object.entries(sinks).map(([sink, cell]) => [sink, spell(cell, sizes, reportedAs)]);
      return { listed: `${index} ${listed}`, sinks: Object.fromEntries(spelt) };
    }
  }
  throw new Error(`docs/types.md has no row for ${source.name}'s ${declared}`);
}

/** DuckDB's names for the Parquet types on the page. */
export function inDuckDb(type) {
  const names = {
    UINT8: "UTINYINT",
    INT16: "SMALLINT",
    INT32: "INTEGER",
    INT64: "BIGINT",
    STRING: "VARCHAR",
    BINARY: "BLOB",
    "TIMESTAMP UTC": "TIMESTAMP WITH TIME ZONE",
  };
  return names[type] ?? type;
}

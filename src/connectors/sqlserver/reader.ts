import type { TokenCredential } from "@azure/identity";
import type { Column } from "../../model/columns";
import type { Source } from "../source";
import type { Bind } from "../sql/reader";
import { SqlSource } from "../sql/sql-source";
import { openCursor } from "./cursor";
import { readExactly } from "./exact-values";
import type { SqlServerSettings } from "./index";
import { quote, tableReference } from "./names";
import { openPool } from "./pool";

const FIRST_DATETIME = "1753";

/** A datetime's milliseconds end in 0, 3 or 7. The server would round any other, perhaps up and past a row. */
function floorToDatetime(watermark: string): string {
  const [seconds, fraction = ""] = watermark.split(".");
  const milliseconds = fraction.padEnd(3, "0");
  return `${seconds}.${milliseconds.slice(0, 2)}${"0003333777"[Number(milliseconds[2])]}`;
}

/** Watermarks travel as text and are cast on the server, because the driver's typed parameters round. */
function bound({ type, declared }: Column, watermark: string, bind: Bind): string {
  const cast = (sqlType: string, text = watermark): string => `cast(${bind(text)} as ${sqlType})`;
  // Compared with a datetime2, a datetime of .997 counts as .9966667.
  if (declared === "datetime" && watermark >= FIRST_DATETIME) return cast("datetime", floorToDatetime(watermark));
  switch (type.kind) {
    case "integer":
      return cast("bigint");
    case "decimal":
      return cast(`decimal(38, ${type.scale})`);
    case "float":
      return cast(declared);
    case "date":
      return cast("date");
    case "datetime":
      return cast("datetime2");
    case "instant":
      return cast("datetimeoffset");
    case "binary":
      return `cast(${cast("bigint", String(BigInt.asIntN(64, BigInt(watermark))))} as binary(8))`;
    default:
      return bind(watermark);
  }
}

export async function sqlServerSource(settings: SqlServerSettings, credential: TokenCredential): Promise<Source> {
  // The object's own timeout bounds a read, whose first row may take long to come.
  const pool = await openPool(settings, credential, { requestTimeout: 0, beforeConnect: readExactly });
  return new SqlSource({
    quote,
    tableReference,
    placeholder: (position) => `@${position}`,
    selectFirst: (columns, rest) => `select top (1) ${columns} ${rest}`,
    // The bound is Unicode, and SQL collations order Unicode otherwise than varchar.
    ordered: ({ name, type, declared }) =>
      type.kind === "text" && !declared.startsWith("n") ? `cast(${quote(name)} as nvarchar(4000))` : quote(name),
    bound,
    open: (statement, { signal }) => openCursor(pool, statement, signal),
    close: () => pool.close(),
  });
}

import { createRequire } from "node:module";
import type { Connection } from "tedious";
import type { Cell } from "../../model/columns";
import { DAY_OF_YEAR_ONE, TICK_DIGITS, TICKS_PER_DAY, TICKS_PER_MINUTE } from "../../model/moments";

// The driver turns decimals into doubles and times into Dates before any public hook sees them. Casting to text on
// the server would work only for queries that can be wrapped. So its value parser is extended, for marked
// connections only, and package.json pins its version. The layouts are those of [MS-TDS] 2.2.5.5.1.

interface Metadata {
  type: { name: string };
  scale: number;
}
type Decode = (bytes: Buffer, at: number, length: number, scale: number) => Cell;
type ReadValue = (bytes: Buffer, at: number, metadata: Metadata, options: object) => { value: unknown; offset: number };

const DAY_OF_1900 = -25_567;
const TICKS_PER_UNIT = Array.from({ length: 8 }, (_, scale) => 10 ** (TICK_DIGITS - scale));

const decimal: Decode = (bytes, at, length) => {
  let magnitude = 0n;
  for (let word = at + length - 4; word > at; word -= 4)
    magnitude = (magnitude << 32n) | BigInt(bytes.readUInt32LE(word));
  return bytes[at] === 1 ? magnitude : -magnitude;
};

const money: Decode = (bytes, at, length) => {
  const high = BigInt(bytes.readInt32LE(at));
  return length === 4 ? high : (high << 32n) | BigInt(bytes.readUInt32LE(at + 4));
};

/** A datetime counts in 1/300 s. Like the server, this shows it as the nearest millisecond. */
const datetime: Decode = (bytes, at, length) => {
  const day = length === 4 ? bytes.readUInt16LE(at) : bytes.readInt32LE(at);
  const time =
    length === 4
      ? BigInt(bytes.readUInt16LE(at + 2)) * TICKS_PER_MINUTE
      : BigInt(Math.round((bytes.readUInt32LE(at + 4) * 10) / 3) * 10_000);
  return BigInt(DAY_OF_1900 + day) * TICKS_PER_DAY + time;
};

function date(bytes: Buffer, at: number): number {
  return DAY_OF_YEAR_ONE + bytes.readUIntLE(at, 3);
}

function time(bytes: Buffer, at: number, length: number, scale: number): bigint {
  return BigInt(bytes.readUIntLE(at, length) * (TICKS_PER_UNIT[scale] as number));
}

function datetime2(bytes: Buffer, at: number, length: number, scale: number): bigint {
  return BigInt(date(bytes, at + length - 3)) * TICKS_PER_DAY + time(bytes, at, length - 3, scale);
}

const datetimeoffset: Decode = (bytes, at, length, scale) => ({
  ticks: datetime2(bytes, at, length - 2, scale),
  offsetMinutes: bytes.readInt16LE(at + length - 2),
});

/** A type without a fixed length is preceded by its length, which is 0 for NULL. */
const WIRE_TYPES: Record<string, { decode: Decode; fixedLength?: number }> = {
  DecimalN: { decode: decimal },
  NumericN: { decode: decimal },
  MoneyN: { decode: money },
  Money: { decode: money, fixedLength: 8 },
  SmallMoney: { decode: money, fixedLength: 4 },
  DateTimeN: { decode: datetime },
  DateTime: { decode: datetime, fixedLength: 8 },
  SmallDateTime: { decode: datetime, fixedLength: 4 },
  Date: { decode: date },
  Time: { decode: time },
  DateTime2: { decode: datetime2 },
  DateTimeOffset: { decode: datetimeoffset },
};

const requireBesideMssql = createRequire(require.resolve("mssql"));
const parser: { readValue: ReadValue } = requireBesideMssql("tedious/lib/value-parser");
const { NotEnoughDataError } = requireBesideMssql("tedious/lib/token/helpers");
const readAsDriver = parser.readValue;
const exactConnections = new WeakSet<object>();

parser.readValue = (bytes, start, metadata, options) => {
  const wire = WIRE_TYPES[metadata.type.name];
  if (!wire || !exactConnections.has(options)) return readAsDriver(bytes, start, metadata, options);
  const at = wire.fixedLength ? start : start + 1;
  const length = wire.fixedLength ?? bytes[start] ?? 0;
  if (bytes.length < at + length) throw new NotEnoughDataError(at + length);
  return { value: length === 0 ? null : wire.decode(bytes, at, length, metadata.scale), offset: at + length };
};

/** Makes the connection hand over decimals, money, dates and times as exact cells. */
export function readExactly(connection: Connection): void {
  exactConnections.add(connection.config.options);
}

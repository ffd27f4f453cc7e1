import { messageOf, TransientError } from "../../model/errors";

interface DriverError {
  code?: string;
  number?: number;
  precedingErrors?: DriverError[];
  originalError?: { isTransient?: boolean; errors?: unknown[] };
}

const DEADLOCK = 1205;
/** Azure SQL's numbers for throttling, failover and a database that is not ready yet. */
const TRANSIENT_NUMBERS = new Set([
  DEADLOCK,
  615,
  926,
  4060,
  4221,
  10928,
  10929,
  10936,
  40197,
  40501,
  40613,
  49918,
  49919,
  49920,
]);
const TRANSIENT_CODES = new Set(["ESOCKET", "ECONNRESET", "ECONNCLOSED", "ETIMEOUT", "EINVALIDSTATE"]);

/** The server's messages for these quote the offending value. */
const WITHOUT_VALUE = new Map<number, string>([
  ...[220, 232, 244, 248].map((number) => [number, "A value overflowed its type"] as const),
  [245, "A value could not be converted to another type"],
  ...[1505, 2601, 2627].map((number) => [number, "A key would occur twice in a unique index"] as const),
  [2628, "A value is too long for its column"],
]);

/** Babelfish gives most errors one number, and ends a failed conversion's message with the value. */
const QUOTED_VALUE = /: ".*"$/s;

function describe(error: unknown): string {
  const { number = 0, originalError } = error as DriverError;
  // A failed sign-in keeps its reasons in a list.
  const cause =
    WITHOUT_VALUE.get(number) ??
    originalError?.errors?.map(messageOf).join(" ") ??
    messageOf(error).replace(QUOTED_VALUE, "");
  return Number.isInteger(number) && number > 0 ? `${cause} (error ${number})` : cause;
}

function isTransient({ code = "", number = 0, originalError }: DriverError): boolean {
  return TRANSIENT_CODES.has(code) || TRANSIENT_NUMBERS.has(number) || originalError?.isTransient === true;
}

/** The driver throws a statement's last error, which often only says that there was an earlier one. */
export function translate(error: unknown): Error {
  const all = [...((error as DriverError).precedingErrors ?? []), error as DriverError];
  return new (all.some(isTransient) ? TransientError : Error)([...new Set(all.map(describe))].join(" "));
}

export function rethrow(error: unknown): never {
  throw translate(error);
}

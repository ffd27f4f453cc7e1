import { type FaultKind, fault, messageOf, NETWORK_CODES } from "../../model/errors";

export interface ServerError {
  number: number;
  message: string;
}

interface DriverError {
  name?: string;
  code?: string;
  number?: number;
  precedingErrors?: DriverError[];
  originalError?: { errors?: unknown[]; serverErrors?: ServerError[] };
}

// The numbers are those of Azure SQL's table of transient errors, and those that SqlClient and EF Core retry.
const FAILOVER = [615, 926, 4221, 40143, 40166, 40197, 40540, 40613, 42108, 42109];
const THROTTLING = [10928, 10929, 10936, 40501, 49918, 49919, 49920];
const CONFLICT = [1204, 1205, 1222, 41301, 41302, 41305, 41325, 41839];
const TRANSPORT = [64, 121, 233, 997, 10053, 10054, 10060];
/** It may pass, but mostly means a misspelt name, which should not take minutes to report. */
const CANNOT_OPEN_DATABASE = 4060;

const OUTAGE_NUMBERS = new Set([...FAILOVER, ...THROTTLING]);
const BLIP_NUMBERS = new Set([...CONFLICT, ...TRANSPORT, CANNOT_OPEN_DATABASE]);
const BLIP_CODES = new Set([...NETWORK_CODES, "ESOCKET", "ECLOSE", "ECONNCLOSED", "ETIMEOUT", "EINVALIDSTATE"]);
/** The pool gives no code when it tires of waiting for a login. */
const POOL_TIMEOUT = "Failed to acquire a connection from the pool";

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

function isLoginTimeout(error: DriverError): boolean {
  return (error.name === "ConnectionError" && error.code === "ETIMEOUT") || messageOf(error).startsWith(POOL_TIMEOUT);
}

function kindOf(errors: DriverError[]): FaultKind | undefined {
  if (errors.some(({ number = 0 }) => OUTAGE_NUMBERS.has(number))) return "outage";
  if (errors.some(isLoginTimeout)) return "waking";
  return errors.some(({ code = "", number = 0 }) => BLIP_CODES.has(code) || BLIP_NUMBERS.has(number))
    ? "blip"
    : undefined;
}

/** The driver throws the last error of a statement or a login, which often only says that there was an earlier one. */
export function translate(error: unknown): Error {
  const { precedingErrors = [], originalError } = error as DriverError;
  const all: DriverError[] = originalError?.serverErrors ?? [...precedingErrors, error as DriverError];
  return fault([...new Set(all.map(describe))].join(" "), kindOf(all));
}

export function rethrow(error: unknown): never {
  throw translate(error);
}

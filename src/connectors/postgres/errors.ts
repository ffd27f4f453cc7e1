import { DatabaseError } from "pg";
import { codeOf, type FaultKind, fault, messageOf, NETWORK_CODES } from "../../model/errors";

/** Connection faults, serialization failures and deadlocks, a session that the server has ended. */
const BLIP_STATES = /^(08|25P03|40001|40P01|57P0[125])/;
/** Too many connections; a server that is starting or recovering. */
const OUTAGE_STATES = /^(53300|57P03)/;
const LOGIN_TIMEOUT = "Connection terminated due to connection timeout";
const DROPPED = /^Connection terminated|not queryable$|^timeout exceeded when trying to connect$|^Query read timeout$/;
/** The marks depend on the server's language. */
const QUOTED = /["«»“„].*["«»”“]/s;
const DATA_EXCEPTION = "22";

function kindOfState(state: string): FaultKind | undefined {
  if (OUTAGE_STATES.test(state)) return "outage";
  return BLIP_STATES.test(state) ? "blip" : undefined;
}

/** The driver gives no code for a connection that has closed or timed out. */
function kindOfDriverError(error: unknown): FaultKind | undefined {
  if (messageOf(error) === LOGIN_TIMEOUT) return "waking";
  return NETWORK_CODES.has(codeOf(error) ?? "") || DROPPED.test(messageOf(error)) ? "blip" : undefined;
}

export function translate(error: unknown): Error {
  if (error instanceof DatabaseError) {
    const { code = "" } = error;
    // The detail is never shown, since it holds rows. A data exception also quotes its value in the message.
    const cause = code.startsWith(DATA_EXCEPTION) ? error.message.replace(QUOTED, '"…"') : error.message;
    return fault(`${cause} (SQLSTATE ${code})`, kindOfState(code));
  }
  return fault(`PostgreSQL: ${messageOf(error)}`, kindOfDriverError(error));
}

export function rethrow(error: unknown): never {
  throw translate(error);
}

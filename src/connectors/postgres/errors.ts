import { DatabaseError } from "pg";
import { codeOf, messageOf, TransientError } from "../../model/errors";

/** Connection faults, serialization failures and deadlocks, an idle transaction ended, too many connections, a server stopping or starting. */
const TRANSIENT_STATES = /^(08|25P03|40001|40P01|53300|57P0[123])/;
const TRANSIENT_SOCKET_CODES = new Set(["ECONNRESET", "ECONNREFUSED", "ETIMEDOUT", "EPIPE", "EAI_AGAIN"]);
const DROPPED = /^Connection terminated|not queryable$|^timeout exceeded when trying to connect$|^Query read timeout$/;
/** The marks depend on the server's language. */
const QUOTED = /["«»“„].*["«»”“]/s;
const DATA_EXCEPTION = "22";

export function translate(error: unknown): Error {
  if (error instanceof DatabaseError) {
    const { code = "" } = error;
    // The detail is never shown, since it holds rows. A data exception also quotes its value in the message.
    const cause = code.startsWith(DATA_EXCEPTION) ? error.message.replace(QUOTED, '"…"') : error.message;
    return new (TRANSIENT_STATES.test(code) ? TransientError : Error)(`${cause} (SQLSTATE ${code})`);
  }
  // The driver gives no code for a connection that has closed or timed out.
  const dropped = TRANSIENT_SOCKET_CODES.has(codeOf(error) ?? "") || DROPPED.test(messageOf(error));
  return new (dropped ? TransientError : Error)(`PostgreSQL: ${messageOf(error)}`);
}

export function rethrow(error: unknown): never {
  throw translate(error);
}

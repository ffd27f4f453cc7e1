import type { Connection } from "tedious";
import type { ServerError } from "./errors";

const CANCEL_TIMEOUT_MS = 5_000;
/** For BEGIN, COMMIT and ROLLBACK. Cutting one is safe: the server ends the transaction, and the retry sees how. */
const TRANSACTION_STEP_TIMEOUT_MS = 120_000;

/** Fails the connection's request, and takes it out of its pool. */
export function cut({ socket }: Connection): void {
  socket?.destroy(Object.assign(new Error("The server has stopped answering."), { code: "ETIMEDOUT" }));
}

/** The driver keeps only the text of a login's last error. */
function keepLoginErrors(connection: Connection): void {
  const serverErrors: ServerError[] = [];
  const keep = ({ number, message }: ServerError): void => void serverErrors.push({ number, message });
  connection.on("errorMessage", keep);
  connection.prependOnceListener("connect", (error) => {
    connection.off("errorMessage", keep);
    if (error && serverErrors.length > 0) Object.assign(error, { serverErrors });
  });
}

/** Cuts the connection if the request that it has after `method` is still unanswered so much later. */
function limit(
  connection: Connection,
  method: "cancel" | "beginTransaction" | "commitTransaction" | "rollbackTransaction",
  milliseconds: number,
): void {
  const call = (connection[method] as (...args: unknown[]) => unknown).bind(connection);
  let timer: NodeJS.Timeout | undefined;
  const limited = (...args: unknown[]): unknown => {
    const result = call(...args);
    const { request } = connection;
    clearTimeout(timer);
    if (request) timer = setTimeout(() => connection.request === request && cut(connection), milliseconds).unref();
    return result;
  };
  Object.assign(connection, { [method]: limited });
}

/**
 * The driver times a statement only until its first byte, and a cancel only once the statement has been sent whole.
 * So a connection that goes silent at another moment would be waited for without end.
 */
export function supervise(connection: Connection, statementTimeoutMs: number): void {
  keepLoginErrors(connection);
  limit(connection, "cancel", CANCEL_TIMEOUT_MS);
  for (const step of ["beginTransaction", "commitTransaction", "rollbackTransaction"] as const) {
    limit(connection, step, TRANSACTION_STEP_TIMEOUT_MS);
  }
  if (statementTimeoutMs === 0) return;
  connection.once("connect", () =>
    connection.socket?.setTimeout(statementTimeoutMs + CANCEL_TIMEOUT_MS, () => cut(connection)),
  );
}

export type RefusalKind = "invalid" | "not-found" | "conflict";

/** A request turned down before any work. Its message says where, what and the remedy. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly kind: RefusalKind = "invalid",
    readonly runId?: string,
  ) {
    super(message);
  }
}

/** A fault that may pass: throttling, a failover, a deadlock, a dropped connection. */
export class TransientError extends Error {}

/** A value that its type cannot hold. The message never quotes the value, since it may be a user's data. */
export class ValueError extends Error {}

export function messageOf(error: unknown): string {
  const { message, code } = Object(error) as { message?: string; code?: string };
  return message || code || String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (Object(error) as { code?: string }).code;
}

/** Runs `convert`, and names the column if one of its values does not fit. */
export function inColumn<T>(name: string, convert: () => T): T {
  try {
    return convert();
  } catch (error) {
    throw error instanceof ValueError
      ? new Error(`Column "${name}" holds a value that ${error.message}.`, { cause: error })
      : error;
  }
}

const MOST_LISTED = 20;

export function listed(names: Iterable<string>): string {
  const all = [...names];
  const rest = all.length > MOST_LISTED ? ` and ${all.length - MOST_LISTED} more` : "";
  return all.length === 0 ? "(none)" : all.slice(0, MOST_LISTED).join(", ") + rest;
}

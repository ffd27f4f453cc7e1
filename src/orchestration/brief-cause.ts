const LONGEST_CAUSE = 300;

/** From the first opening mark to the last closing one, since a quoted value may itself hold quotes. */
const QUOTED = /(?<!\w)['"(](?:.*['")]|.*)/s;

/**
 * A failure as the durable history and the host's log may keep it. Databases quote the row value or the SQL that they
 * stumble over, so what is quoted stays in the ledger alone.
 */
export function briefCause(error: string): string {
  return error.replace(QUOTED, "…").slice(0, LONGEST_CAUSE).toWellFormed();
}

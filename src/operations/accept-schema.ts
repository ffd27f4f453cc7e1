import type { Workspace } from "../copy/workspace";
import { hasLedger } from "../ledger/migrate";
import { acceptSchema, offeredSchemas } from "../ledger/source-schemas";
import { listed, Refusal } from "../model/errors";
import { schemaChanges } from "../model/schema-changes";

export interface Acceptance {
  id: number;
  changes: string[];
}

/** Accepts, for all of these objects or none, the source schemas that stopped their last copies. */
export async function acceptSchemas(workspace: Workspace, ids: string[]): Promise<Acceptance[]> {
  const ledger = await workspace.ledger();
  const waiting = (await hasLedger(ledger)) ? await offeredSchemas(ledger) : [];
  const waitingIds = waiting.map(({ id }) => String(id));
  const strangers = ids.filter((id) => !waitingIds.includes(id));
  if (strangers.length > 0) {
    throw new Refusal(
      `No change of schema has stopped Id ${listed(strangers)}. Ids that wait for one to be accepted: ${listed(waitingIds)}.`,
    );
  }
  const accepted = waiting.filter(({ id }) => ids.includes(String(id)));
  for (const { id, offered } of accepted) await acceptSchema(ledger, id, offered);
  return accepted.map(({ id, known, offered }) => ({
    id,
    changes: schemaChanges(known.columns, offered.columns).map(({ text }) => text),
  }));
}

import { sql } from "kysely";
import { ofAttempt } from "./attempts";
import type { Ledger } from "./ledger";
import { hasDied } from "./processes";
import { type AttemptKey, UNFINISHED } from "./tables";

export interface GroupRequest extends AttemptKey {
  lane: number;
  lanes: number;
  groupSize: number;
}

export interface Group {
  /** A hint: only a claim owns an object. */
  objectIds: number[];
  /** Objects are left, but copies of other runs hold them. */
  blocked: boolean;
}

/** Ends the leases of processes that died on this machine. Returns whether anything else holds a pending object. */
async function releaseDeadHolders(ledger: Ledger, key: AttemptKey): Promise<boolean> {
  return ledger.query(async (db) => {
    const held = await db
      .selectFrom("copies")
      .innerJoin("objects", "objects.id", "copies.object_id")
      .select(["objects.id", "objects.fence", "objects.holder"])
      .where(ofAttempt(key))
      .where("status", "=", "pending")
      .where("lease_until", ">=", ledger.now())
      .execute();
    for (const { id, fence } of held.filter(({ holder }) => holder && hasDied(holder))) {
      await db
        .updateTable("objects")
        .set({ lease_until: null })
        .where("id", "=", id)
        .where("fence", "=", fence)
        .execute();
    }
    return held.length > 0;
  });
}

/** Lanes deal the list among them like cards. One that has played its own takes from the others. */
export async function nextGroup(ledger: Ledger, request: GroupRequest): Promise<Group> {
  const { lane, lanes, groupSize } = request;
  const claimable = (count: number, ownOnly: boolean): Promise<{ object_id: number }[]> =>
    ledger.query((db) => {
      const query = db
        .selectFrom("copies")
        .innerJoin("objects", "objects.id", "copies.object_id")
        .select("copies.object_id")
        .where(ofAttempt(request))
        .where("status", "in", UNFINISHED)
        .where((row) => row("lease_until", "is", null).or("lease_until", "<", ledger.now()))
        .$if(ownOnly, (query) => query.where(sql`${sql.ref("position")} % ${lanes}`, "=", lane))
        .orderBy("position");
      return ledger.database.first(query, count).execute();
    });

  const own = await claimable(groupSize, true);
  if (own.length > 0) return { objectIds: own.map((row) => row.object_id), blocked: false };
  const blocked = await releaseDeadHolders(ledger, request);
  const others = await claimable(lanes, false);
  const taken = others[lane % others.length];
  return taken ? { objectIds: [taken.object_id], blocked: false } : { objectIds: [], blocked };
}

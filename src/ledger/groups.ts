import { sql } from "kysely";
import { ofAttempt } from "./attempts";
import type { Ledger } from "./ledger";
import { hasDied } from "./processes";
import { type AttemptKey, type CopyStatus, type Db, UNFINISHED } from "./tables";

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

interface Candidate {
  object_id: number;
  position: number;
  status: CopyStatus;
}

/** The candidates that a live holder has. The leases of processes that died on this machine are ended on the way. */
async function heldAmong(ledger: Ledger, db: Db, candidates: Candidate[]): Promise<Set<number>> {
  const leased = await db
    .selectFrom("objects")
    .select(["id", "fence", "holder"])
    .where(
      "id",
      "in",
      candidates.map((candidate) => candidate.object_id),
    )
    .where("lease_until", ">=", ledger.now())
    .execute();
  const held = new Set<number>();
  for (const { id, fence, holder } of leased) {
    if (!holder || !hasDied(holder)) held.add(id);
    else
      await db
        .updateTable("objects")
        .set({ lease_until: null })
        .where("id", "=", id)
        .where("fence", "=", fence)
        .execute();
  }
  return held;
}

/** One table a statement: on SQL Server a join would take its locks in the opposite order to a claim's. */
async function claimable(
  ledger: Ledger,
  db: Db,
  request: GroupRequest,
  count: number,
  ownOnly: boolean,
): Promise<Group> {
  const pageSize = count + request.lanes;
  let blocked = false;
  for (let after = -1; ; ) {
    const query = db
      .selectFrom("copies")
      .select(["object_id", "position", "status"])
      .where(ofAttempt(request))
      .where("status", "in", UNFINISHED)
      .where("position", ">", after)
      .$if(ownOnly, (query) => query.where(sql`${sql.ref("position")} % ${request.lanes}`, "=", request.lane))
      .orderBy("position");
    const page = await ledger.database.first(query, pageSize).execute();
    const last = page.at(-1);
    if (!last) return { objectIds: [], blocked };
    const held = await heldAmong(ledger, db, page);
    const free = page.map((candidate) => candidate.object_id).filter((id) => !held.has(id));
    if (free.length > 0) return { objectIds: free.slice(0, count), blocked: false };
    blocked ||= page.some((candidate) => candidate.status === "pending");
    after = last.position;
  }
}

/** Lanes deal the list among them like cards. One that has played its own takes from the others. */
export function nextGroup(ledger: Ledger, request: GroupRequest): Promise<Group> {
  return ledger.query(async (db) => {
    const own = await claimable(ledger, db, request, request.groupSize, true);
    if (own.objectIds.length > 0) return own;
    const { objectIds, blocked } = await claimable(ledger, db, request, request.lanes, false);
    const taken = objectIds[request.lane % objectIds.length];
    return { objectIds: taken === undefined ? [] : [taken], blocked };
  });
}

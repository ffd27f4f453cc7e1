import type { Catalogue } from "../../connectors/discovery/catalogue";
import type { Right } from "../../connectors/discovery/discovery";
import { connectorFor } from "../../connectors/registry";
import { RECEIPTS_TABLE } from "../../connectors/scripts/engine";
import { fewAtATime } from "../../model/few-at-a-time";
import type { Problem } from "../../model/findings";
import { readOnlyProblem } from "./control-database";
import { grantProblem } from "./findings";
import { type Probes, rightsProblem } from "./probes";

const CONNECTIONS_AT_ONCE = 32;

/** What a connection is needed for. With none of these it is only to be reachable. */
export interface Use {
  isSource?: boolean;
  isSink?: boolean;
  keepsTaskReceipts?: boolean;
  /** One that its rows write to. */
  container?: string;
}

async function receiptProblems(catalogue: Catalogue, table: string, rights: Right[]): Promise<Problem[]> {
  const [receipts] = (await catalogue.lookUp([{ schema: catalogue.discovery.stagingSchema, table }])).all;
  return receipts ? rightsProblem(catalogue, receipts, rights) : stagingProblems(catalogue);
}

async function stagingProblems({ discovery, db }: Catalogue): Promise<Problem[]> {
  const schema = discovery.stagingSchema;
  return grantProblem(`create tables in the staging schema ${schema}`, await discovery.grantsToCreate(db, schema));
}

async function writingProblems(catalogue: Catalogue, { isSink, keepsTaskReceipts }: Use): Promise<Problem[]> {
  const rights: Right[] = ["select", "insert", "update"];
  return [
    ...readOnlyProblem(catalogue),
    ...(isSink ? await stagingProblems(catalogue) : []),
    ...(isSink ? await receiptProblems(catalogue, "tidemark_receipts", rights) : []),
    ...(keepsTaskReceipts ? await receiptProblems(catalogue, RECEIPTS_TABLE, rights) : []),
  ];
}

async function checkConnection(probes: Probes, connection: string, use: Use): Promise<void> {
  const writes = use.isSink || use.keepsTaskReceipts;
  const catalogue = await probes.catalogue(connection, !use.isSource);
  if (catalogue && writes)
    await probes.test({ connection }, connection, "rights", () => writingProblems(catalogue, use));
  if (probes.unusable.has(connection) || connectorFor(await probes.settingsOf(connection)).control) return;
  await probes.reachStore(connection, use.container);
}

/** Together, so that silent servers cost one wait between them. */
export async function checkConnections(probes: Probes, uses: Map<string, Use>): Promise<void> {
  await fewAtATime([...uses], CONNECTIONS_AT_ONCE, ([connection, use]) => checkConnection(probes, connection, use));
}

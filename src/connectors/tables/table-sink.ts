import type { Rows } from "../../model/batches";
import { listed, messageOf, TransientError } from "../../model/errors";
import { displayName, type TableName } from "../../model/names";
import {
  type OutputRequest,
  type Prepared,
  PublicationInDoubt,
  PublicationRejected,
  type Setup,
  type Sink,
  type Staged,
  type StagingKey,
  type TableTarget,
} from "../sink";
import { moveStatements } from "./moves";
import { Receipts } from "./receipts";
import { batchEncoder, stagedColumns } from "./staged-rows";
import { ensureTable, type FittedTable, fitTable, runAll } from "./target-table";
import type { Session, Writer } from "./writer";

interface TableOutput {
  target: TableTarget;
  staging: StagingKey;
  ranked: boolean;
}

interface StagedTable {
  /** The staging table, in the staging schema. */
  name: string;
  create: string[];
  moves: string[];
}

interface TablePublication extends StagedTable {
  table: TableName;
  preCopyScript?: string;
  owner: string;
  /** What the receipt counts to when this copy is settled. */
  seq: number;
}

const CHORE_TIMEOUT_MS = 120_000;

function stagingPrefix(owner: string): string {
  return `tidemark_${owner.replaceAll("-", "_")}_`;
}

/** Loads into a staging table, then moves the rows in one transaction with a receipt. */
export class TableSink implements Sink<TableOutput, StagedTable, TablePublication> {
  private readonly receipts: Receipts;

  constructor(private readonly writer: Writer) {
    this.receipts = new Receipts(writer);
  }

  plan({ target, staging, delta }: OutputRequest): TableOutput {
    if (!target.table)
      throw new Error("SinkObjectSettings.table is missing, and the sink is a database. Name the table.");
    return { target: target.table, staging, ranked: Boolean(delta && target.table.upsert) };
  }

  needsRank({ ranked }: TableOutput): boolean {
    return ranked;
  }

  async stage(output: TableOutput, rows: Rows, signal: AbortSignal): Promise<Staged<StagedTable> | null> {
    const { writer } = this;
    const { target, staging: key, ranked } = output;
    const fitted = await fitTable(writer, target, ranked ? rows.columns.slice(0, -1) : rows.columns, signal);
    await ensureTable(writer, this.receipts.table, this.receipts.createStatements(), signal);

    const name = stagingPrefix(key.owner) + key.fence;
    const moves = moveStatements(writer, target.name, this.inStagingSchema(name), fitted, ranked);
    return writer.session(signal, async (session) => {
      const bytes = await this.load(session, name, fitted, ranked, rows);
      // As in ADF, the script runs even for an empty window: it may be what empties a landing table.
      if (bytes === 0 && !target.preCopyScript) return this.drop(session, name).then(() => null);
      const ties = moves.countTies ? Number((await session.run(moves.countTies)).rows[0]?.ties) : 0;
      if (ties > 0) {
        const keys = listed(fitted.pairings.filter(({ isKey }) => isKey).map(({ target }) => `"${target.name}"`));
        const fault = `${ties} of the keys in ${keys} occur more than once, as the sink compares them`;
        throw new Error(
          `${fault}${ranked ? ", with the same watermark" : ""}, so no row wins. Add a column to upsertSettings.keys.`,
        );
      }
      return { part: { name, create: fitted.create, moves: moves.statements }, bytes };
    });
  }

  async prepare({ target, staging: { owner } }: TableOutput, part: StagedTable): Promise<Prepared<TablePublication>> {
    const settled = await this.chore(async (session) => {
      const receipt = await this.receipts.read(session, owner);
      if (!receipt) await this.receipts.open(session, owner);
      return receipt?.seq ?? 0;
    });
    const publication = { ...part, table: target.name, preCopyScript: target.preCopyScript, owner, seq: settled + 1 };
    return { publication, output: displayName(target.name), repeatable: target.upsert !== undefined };
  }

  async publish(publication: TablePublication, signal: AbortSignal): Promise<void> {
    const { owner, seq, name } = publication;
    let cause = "An earlier try to publish this copy was refused.";
    try {
      if (await this.writer.transaction(signal, (session) => this.move(session, publication))) return;
    } catch (error) {
      if (error instanceof TransientError) throw error;
      cause = messageOf(signal.aborted ? signal.reason : error);
      // Using up the receipt's number makes sure that no frozen holder publishes these rows after they are read again.
      await this.writer.transaction(AbortSignal.timeout(CHORE_TIMEOUT_MS), async (session) => {
        if (await this.receipts.advance(session, owner, seq)) await this.drop(session, name);
      });
    }
    const receipt = await this.chore((session) => this.receipts.read(session, owner));
    if (receipt?.published === name) return;
    if (receipt?.seq === seq) throw new PublicationRejected(cause);
    throw new PublicationInDoubt(`The receipt in ${displayName(this.receipts.table)} does not follow from this copy's`);
  }

  discard({ owner, fence }: StagingKey): Promise<void> {
    const prefix = stagingPrefix(owner);
    return this.chore(async (session) => {
      for (const name of await this.writer.stagingTables(session)) {
        if (name.startsWith(prefix) && Number(name.slice(prefix.length)) <= fence) await this.drop(session, name);
      }
    });
  }

  async setup(): Promise<Setup> {
    const exists = await this.chore((session) => this.writer.describe(session, this.receipts.table));
    return { statements: exists ? [] : this.receipts.createStatements(), grants: this.writer.grants };
  }

  close(): Promise<void> {
    return this.writer.close();
  }

  /** Returns the size of the rows. */
  private async load(
    session: Session,
    name: string,
    { pairings }: FittedTable,
    ranked: boolean,
    rows: Rows,
  ): Promise<number> {
    const columns = stagedColumns(pairings, ranked);
    const table = this.inStagingSchema(name);
    const definitions = columns.map((column) => `${column.name} ${column.stagedAs} null`);
    await this.drop(session, name);
    await session.run(`create table ${this.writer.tableReference(table)} (${definitions.join(", ")})`);

    const encode = batchEncoder(pairings, ranked);
    let bytes = 0;
    async function* encoded(): AsyncIterable<unknown[][]> {
      for await (const batch of rows.batches) {
        bytes += batch.data.byteLength;
        yield encode(batch);
      }
    }
    await session.load(table, columns, encoded());
    return bytes;
  }

  /** False if the receipt shows that this copy has been settled already. */
  private async move(session: Session, publication: TablePublication): Promise<boolean> {
    const { owner, seq, name, table, preCopyScript, create, moves } = publication;
    if (!(await this.receipts.advance(session, owner, seq))) return false;
    if (preCopyScript) {
      if (!(await session.runScript(preCopyScript))) {
        throw new Error(
          "CopySinkSettings.preCopyScript ended the transaction in which the rows are published. Remove its COMMIT or ROLLBACK.",
        );
      }
      // A script may drop the table, and leave it to autoCreate.
      if (create.length > 0 && !(await this.writer.describe(session, table))) await runAll(session, create);
    }
    await runAll(session, moves);
    await this.drop(session, name);
    await this.receipts.notePublished(session, owner, name);
    return true;
  }

  private inStagingSchema(table: string): TableName {
    return { schema: this.writer.stagingSchema, table };
  }

  private async drop(session: Session, name: string): Promise<void> {
    await session.run(`drop table if exists ${this.writer.tableReference(this.inStagingSchema(name))}`);
  }

  private chore<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.writer.session(AbortSignal.timeout(CHORE_TIMEOUT_MS), work);
  }
}

import type { TableName } from "../../model/names";
import type { Session, Writer } from "./writer";

export interface Receipt {
  /** How many of the owner's sealed copies have been settled, by publishing or by rejecting them. */
  seq: number;
  /** The staging table of the last one published. */
  published: string | null;
}

/** One row for each object, in the sink itself, changed in the transaction that publishes. */
export class Receipts {
  readonly table: TableName;
  private readonly reference: string;

  constructor(private readonly writer: Writer) {
    this.table = { schema: writer.stagingSchema, table: "tidemark_receipts" };
    this.reference = writer.tableReference(this.table);
  }

  createStatements(): string[] {
    const columns = "owner varchar(100) not null primary key, seq int not null, published varchar(100) null";
    return [...this.writer.ensureSchema(this.writer.stagingSchema), `create table ${this.reference} (${columns})`];
  }

  async read(session: Session, owner: string): Promise<Receipt | undefined> {
    const { rows } = await session.run(`select seq, published from ${this.reference} where ${this.isOwner(1)}`, [
      owner,
    ]);
    return rows[0] as Receipt | undefined;
  }

  async open(session: Session, owner: string): Promise<void> {
    await session.run(`insert into ${this.reference} (owner, seq) values (${this.writer.placeholder(1)}, 0)`, [owner]);
  }

  /** Succeeds once for each number, and makes any rival wait for the end of the transaction. */
  async advance(session: Session, owner: string, seq: number): Promise<boolean> {
    const sql = `update ${this.reference} set seq = seq + 1 where ${this.isOwner(1)} and seq = ${this.writer.placeholder(2)}`;
    return (await session.run(sql, [owner, seq - 1])).changed === 1;
  }

  async notePublished(session: Session, owner: string, staging: string): Promise<void> {
    await session.run(
      `update ${this.reference} set published = ${this.writer.placeholder(1)} where ${this.isOwner(2)}`,
      [staging, owner],
    );
  }

  /** The cast lets the key's index serve: scanning would wait for every other object's receipt. */
  private isOwner(position: number): string {
    return `owner = cast(${this.writer.placeholder(position)} as varchar(100))`;
  }
}

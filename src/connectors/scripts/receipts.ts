import type { Setup } from "../sink";
import type { ScriptEngine, ScriptSession } from "./engine";

export interface ReceiptKey {
  ledgerId: string;
  runId: string;
  taskKey: string;
}

const KEY_COLUMNS = ["ledger_id", "run_id", "task_key"];

function keyValues({ ledgerId, runId, taskKey }: ReceiptKey): string[] {
  return [ledgerId, runId, taskKey];
}

/**
 * One row for each task of a run, in the task's own database. It is the first write of the task's transaction and is
 * marked finished by the last, so an unfinished one shows that the script committed part-way.
 */
export class TaskReceipts {
  private readonly table: string;

  constructor(private readonly engine: ScriptEngine) {
    this.table = engine.receipts.reference;
  }

  /** What is still to be created. */
  async setup(session: ScriptSession): Promise<Setup> {
    const { ensureSchema, grants } = this.engine.receipts;
    const key = KEY_COLUMNS.map((name) => `${name} varchar(100) not null`).join(", ");
    const create = `create table ${this.table} (${key}, finished int not null, primary key (${KEY_COLUMNS.join(", ")}))`;
    return { statements: (await this.exist(session)) ? [] : [...ensureSchema, create], grants };
  }

  async read(session: ScriptSession, key: ReceiptKey): Promise<"finished" | "unfinished" | undefined> {
    if (!(await this.exist(session))) return undefined;
    const { rows } = await session.run(`select finished from ${this.table} where ${this.matches(3)}`, keyValues(key));
    return rows[0] && (rows[0].finished ? "finished" : "unfinished");
  }

  /** Waits while a rival's transaction has the receipt, and fails if that commits. */
  async open(session: ScriptSession, key: ReceiptKey): Promise<void> {
    const values = [1, 2, 3].map(this.engine.placeholder).join(", ");
    const columns = `${KEY_COLUMNS.join(", ")}, finished`;
    await session.run(`insert into ${this.table} (${columns}) values (${values}, 0)`, keyValues(key));
  }

  /** False if the receipt is gone, as after a ROLLBACK. */
  async finish(session: ScriptSession, key: ReceiptKey): Promise<boolean> {
    const sql = `update ${this.table} set finished = 1 where ${this.matches(3)}`;
    return (await session.run(sql, keyValues(key))).changed === 1;
  }

  async runIds(session: ScriptSession, ledgerId: string): Promise<string[]> {
    if (!(await this.exist(session))) return [];
    const { rows } = await session.run(`select distinct run_id from ${this.table} where ${this.matches(1)}`, [
      ledgerId,
    ]);
    return rows.map((row) => String(row.run_id));
  }

  async forget(session: ScriptSession, ledgerId: string, runId: string): Promise<void> {
    await session.run(`delete from ${this.table} where ${this.matches(2)}`, [ledgerId, runId]);
  }

  /** For a person to run. */
  deleteStatement({ runId, taskKey }: ReceiptKey): string {
    return `delete from ${this.table} where run_id = '${runId}' and task_key = '${taskKey}'`;
  }

  private async exist(session: ScriptSession): Promise<boolean> {
    return (await session.run(this.engine.receipts.lookUp)).rows.length > 0;
  }

  /** The casts let the key's index serve: scanning would wait for every running task's receipt. */
  private matches(columns: number): string {
    return KEY_COLUMNS.slice(0, columns)
      .map((name, index) => `${name} = cast(${this.engine.placeholder(index + 1)} as varchar(100))`)
      .join(" and ");
  }
}

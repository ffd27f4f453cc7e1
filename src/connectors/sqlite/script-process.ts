import { type ChildProcess, spawn } from "node:child_process";
import type Sqlite from "better-sqlite3";
import type { Result } from "../tables/writer";

// The driver blocks its thread and cannot interrupt a statement, not even in a worker thread. A process can be killed.

export type Order = { open: string } | { close: true } | { sql: string; parameters: unknown[]; keepRows: boolean };
export type Answer = Result & { inTransaction: boolean };

/** The child's whole program. It is passed as text, so it may use nothing from outside itself. */
function serve(): void {
  const [driver, parent] = process.argv.slice(1) as [string, string];
  const Database: typeof Sqlite = require(driver);
  const { Worker } = require("node:worker_threads");
  // An orphan would hold the write lock for as long as its statement runs.
  const watch = `setInterval(() => process.ppid === ${Number(parent)} || process.kill(process.pid, "SIGKILL"), 100)`;
  new Worker(watch, { eval: true }).unref();

  let database: Sqlite.Database;
  function obey(order: Order): Result {
    const result: Result = { rows: [], changed: 0 };
    // The task's timeout bounds the wait for a lock.
    if ("open" in order) database = new Database(order.open, { fileMustExist: true, timeout: 0x7fff_ffff });
    else if ("close" in order) database.close();
    else {
      const statement = database.prepare<unknown[], Result["rows"][number]>(order.sql);
      if (!statement.reader) result.changed = statement.run(order.parameters).changes;
      else for (const row of statement.iterate(order.parameters)) if (order.keepRows) result.rows.push(row);
    }
    return result;
  }
  process.on("message", (order: Order) => {
    try {
      process.send?.(Object.assign(obey(order), { inTransaction: database.inTransaction }));
    } catch (error) {
      process.send?.({ error: (error as Error).message });
    }
  });
}

/** A child process that takes one order at a time. */
export class ScriptProcess {
  private readonly child: ChildProcess;
  private readonly ended: Promise<void>;
  private settle?: (reply: Answer | { error: string }) => void;

  /** `folder` is where the paths in a script's ATTACH start. */
  constructor(folder: string) {
    const program = ["-e", `(${serve})()`, require.resolve("better-sqlite3"), `${process.pid}`];
    this.child = spawn(process.execPath, program, {
      cwd: folder,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      // Ctrl-C in a terminal goes to the whole group, and is the parent's to handle.
      detached: process.platform !== "win32",
    });
    this.child.on("message", (reply: Answer) => this.settle?.(reply));
    this.ended = new Promise((resolve) => this.child.on("exit", resolve).on("error", resolve)).then(() =>
      this.settle?.({ error: "The process that ran the SQL ended." }),
    );
  }

  get isAlive(): boolean {
    return this.child.connected && !this.child.killed;
  }

  send(order: Order): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.settle = (reply) => ("error" in reply ? reject(new Error(reply.error)) : resolve(reply));
      this.child.send(order, (error) => error && reject(error));
    });
  }

  /** Settles once its locks are released. */
  kill(): Promise<void> {
    this.child.kill("SIGKILL");
    return this.ended;
  }
}

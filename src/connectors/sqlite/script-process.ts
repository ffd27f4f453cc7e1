import type Sqlite from "better-sqlite3";
import type { Result } from "../tables/writer";
import { Child } from "./child-process";

export type Order = { open: string } | { close: true } | { sql: string; parameters: unknown[]; keepRows: boolean };
export type Answer = Result & { inTransaction: boolean };

/** The child's whole program. It is passed as text, so it may use nothing from outside itself. */
function serve(driver: string): void {
  const Database: typeof Sqlite = require(driver);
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

export class ScriptProcess extends Child<Order, Answer> {
  /** `folder` is where the paths in a script's ATTACH start. */
  constructor(folder: string) {
    super(`(${serve})(${JSON.stringify(require.resolve("better-sqlite3"))})`, { cwd: folder });
  }
}

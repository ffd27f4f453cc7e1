import path from "node:path";
import { Interrupted, RECEIPTS_TABLE, type ScriptSession, type SessionOptions, type Values } from "../scripts/engine";
import { render } from "../scripts/script";
import { ScriptRunner } from "../scripts/script-runner";
import { whileLocking } from "./file";
import { ScriptProcess } from "./script-process";
import { heeding } from "./stop-files";
import { openAnchor } from "./writer";

function sessionOn(child: ScriptProcess): ScriptSession {
  let bound: Values;
  let inTransaction = false;
  async function send(sql: string, parameters: unknown[] = [], keepRows = true): ReturnType<ScriptSession["run"]> {
    const answer = await child.send({ sql, parameters, keepRows });
    inTransaction = answer.inTransaction;
    return answer;
  }
  return {
    run: send,
    begin: () => send("begin immediate"),
    async bind(values) {
      bound = values;
    },
    execute(statement) {
      const parameters: unknown[] = [];
      const sql = render(statement, (name) => {
        parameters.push(bound[name]);
        // The driver binds every number as a REAL.
        return name === "attempt" ? "cast(? as integer)" : "?";
      });
      return send(sql, parameters, false);
    },
    depth: async () => Number(inTransaction),
    commit: () => send("commit"),
  };
}

/** The processes that run scripts in one file. */
class Sessions {
  private idle?: ScriptProcess;
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(private readonly file: string) {}

  async session<T>(options: SessionOptions, work: (session: ScriptSession) => Promise<T>): Promise<T> {
    const interrupted = new AbortController();
    const signal = AbortSignal.any([options.signal, interrupted.signal]);
    const start = (): Promise<T> => whileLocking(() => this.inChild(signal, work));
    const stop = (): void => interrupted.abort(new Interrupted());
    try {
      return await heeding(this.file, options.labels ?? [], stop, () =>
        options.transactional ? this.inTurn(signal, start) : start(),
      );
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    }
  }

  async close(): Promise<void> {
    await this.idle?.kill();
  }

  /** A file has one writer, so transactions queue here instead of each waiting in a process of its own. */
  private inTurn<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const previous = this.lastTurn;
    const turn = new Promise((resolve) => {
      if (signal.aborted) resolve(undefined);
      signal.addEventListener("abort", resolve);
      previous.then(resolve);
    }).then(work);
    this.lastTurn = Promise.allSettled([previous, turn]).then(() => {});
    return turn;
  }

  private async inChild<T>(signal: AbortSignal, work: (session: ScriptSession) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const child = this.idle?.isAlive ? this.idle : new ScriptProcess(path.dirname(this.file));
    this.idle = undefined;
    const kill = (): void => void child.kill();
    signal.addEventListener("abort", kill);
    try {
      await child.send({ open: this.file });
      return await work(sessionOn(child));
    } finally {
      // Closing rolls back what was not committed.
      await child.send({ close: true }).catch(kill);
      signal.removeEventListener("abort", kill);
      if (child.isAlive && !this.idle) this.idle = child;
      else await child.kill();
    }
  }
}

export async function sqliteScripts(file: string): Promise<ScriptRunner> {
  const anchor = await openAnchor(file);
  const sessions = new Sessions(file);
  return new ScriptRunner({
    placeholder: () => "?",
    receipts: {
      reference: `main.${RECEIPTS_TABLE}`,
      lookUp: `select 1 from main.sqlite_schema where name = '${RECEIPTS_TABLE}'`,
      ensureSchema: [],
      grants: [],
    },
    session: (options, work) => sessions.session(options, work),
    close: () => sessions.close().finally(() => anchor.close()),
  });
}

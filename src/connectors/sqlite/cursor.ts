import { wrapColumn } from "../../model/batches";
import type { ColumnType } from "../../model/columns";
import { ValueError } from "../../model/errors";
import type { Chunk, Cursor, Statement } from "../sql/reader";
import { whenUnlocked } from "./file";
import { borrow, giveBack } from "./read-processes";
import type { Answer, Order } from "./read-program";

function toChunk(columns: NonNullable<Answer["columns"]>): Chunk {
  return {
    column(field, index) {
      const packed = columns[index] as (typeof columns)[number];
      if (typeof packed === "string") throw new ValueError(packed);
      return wrapColumn(field.type as ColumnType, ...packed);
    },
  };
}

/** The process is given back with the last rows. If the read is given up sooner, it is killed. */
async function tryOpening(file: string, statement: Statement, signal: AbortSignal): Promise<Cursor> {
  const child = await borrow(file);
  let isBorrowed = true;
  let killed: Promise<void> | undefined;
  function finish(): void {
    if (isBorrowed) giveBack(child);
    isBorrowed = false;
    signal.removeEventListener("abort", close);
  }
  async function close(): Promise<void> {
    if (isBorrowed) killed = child.kill();
    finish();
    await killed;
  }
  async function ask(order: Order): Promise<Answer> {
    try {
      signal.throwIfAborted();
      const answer = await child.send(order);
      if (answer.done) finish();
      return answer;
    } catch (error) {
      finish();
      throw signal.aborted ? signal.reason : error;
    }
  }
  signal.addEventListener("abort", close);
  child.file = file;
  const first = await ask({ file, statement });

  async function* chunks(): AsyncIterable<Chunk> {
    for (let answer: Answer | undefined = first; answer; ) {
      // The next rows are read while the sink writes these.
      const next: Promise<Answer> | undefined = answer.done ? undefined : ask({ more: true });
      next?.catch(() => {});
      signal.throwIfAborted();
      if (answer.columns) yield toChunk(answer.columns);
      answer = await next;
    }
  }
  return { fields: first.fields, chunks: chunks(), close };
}

export function openCursor(file: string, statement: Statement, signal: AbortSignal): Promise<Cursor> {
  return whenUnlocked(() => tryOpening(file, statement, signal), signal);
}

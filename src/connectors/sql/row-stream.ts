import { addAbortSignal, Readable } from "node:stream";
import type { Chunk, Cursor, Field } from "./reader";

export interface Flow {
  pause(): void;
  resume(): void;
  /** Stops a query that has not ended. */
  cancel(): void;
}

async function* releasing(chunks: AsyncIterable<Chunk>): AsyncIterable<Chunk> {
  for await (const chunk of chunks) {
    yield chunk;
    chunk.release?.();
  }
}

/** Turns the events of a driver's query into a cursor, and pauses the driver while the sink is behind. */
export class RowStream {
  readonly cursor: Promise<Cursor>;
  private readonly chunks: Readable;
  private onFields: (fields: Field[] | Promise<Field[]>) => void = () => {};
  private described = false;
  private state: "reading" | "ended" | "cancelled" = "reading";

  constructor(
    private readonly flow: Flow,
    signal: AbortSignal,
  ) {
    const chunks = addAbortSignal(signal, new Readable({ objectMode: true, highWaterMark: 1, read: flow.resume }));
    this.chunks = chunks;
    chunks.on("close", () => {
      if (this.state !== "reading") return;
      this.state = "cancelled";
      flow.cancel();
    });
    this.cursor = new Promise((resolve, reject) => {
      chunks.on("error", reject);
      this.onFields = (fields) =>
        Promise.resolve(fields).then(
          (fields) => resolve({ fields, chunks: releasing(chunks), close: async () => void chunks.destroy() }),
          (error) => this.fail(error),
        );
    });
  }

  describe(fields: Field[] | Promise<Field[]>): void {
    if (this.described) this.fail(new Error("The query returns more than one result. Keep one SELECT."));
    this.described = true;
    this.onFields(fields);
  }

  add(chunk: Chunk): void {
    if (!this.chunks.destroyed && !this.chunks.push(chunk)) this.flow.pause();
  }

  /** A driver may say "done" after an error too. The stream is destroyed by then, so it cannot end as a success. */
  fail(error: Error): void {
    this.chunks.destroy(error);
  }

  /** Returns false if the query had been cancelled. */
  end(): boolean {
    if (this.state === "cancelled") return false;
    this.state = "ended";
    if (!this.described) this.fail(new Error("The query returns no rows. Make it a SELECT."));
    this.chunks.push(null);
    return true;
  }
}

import { createRequire } from "node:module";
import type { Connection } from "tedious";
import { TransientError } from "../../model/errors";
import type { Chunk } from "../sql/reader";
import { type Metadata, RowTokens } from "./row-tokens";

// The driver makes objects of every value, and rounds decimals and times, before any public hook sees them. So its two
// methods that read a row are replaced, for marked connections only, and package.json pins its version. A whole chunk
// then passes through the driver as the only value of one row, so pausing, cancelling and errors work as ever.

/** What the driver gives as a row on a marked connection. */
export type ChunkedRow = [Chunk | Error];

interface Parser {
  buffer: Buffer;
  position: number;
  options: object;
  colMetadata: Metadata[];
  /** Throws at the end of the server's message. */
  waitForChunk(): Promise<void>;
}

const requireBesideMssql = createRequire(require.resolve("mssql"));
const { prototype } = requireBesideMssql("tedious/lib/token/stream-parser");
const { RowToken } = requireBesideMssql("tedious/lib/token/token");
const marked = new WeakSet<object>();
const results = new WeakMap<Metadata[], RowTokens>();

/** Where the next token begins is not known, and an error in the driver's parser would end the process. */
function skipRest(parser: Parser): void {
  const wait = parser.waitForChunk.bind(parser);
  parser.position = parser.buffer.length;
  parser.waitForChunk = async () => {
    for (;;) {
      await wait();
      parser.position = parser.buffer.length;
    }
  };
}

async function readChunk(parser: Parser): Promise<Chunk> {
  const rows = results.get(parser.colMetadata) ?? new RowTokens(parser.colMetadata);
  results.set(parser.colMetadata, rows);
  // The parser has just read the byte that says which token this is.
  for (let bytes = parser.buffer.subarray(parser.position - 1); !rows.receive(bytes); bytes = parser.buffer) {
    parser.position = parser.buffer.length;
    await parser.waitForChunk().catch(() => {
      throw new TransientError("The server's answer ended amid its rows.");
    });
  }
  const { chunk, rest } = rows.take();
  parser.buffer = rest;
  parser.position = 0;
  return chunk;
}

async function readChunkToken(parser: Parser): Promise<unknown> {
  const value = await readChunk(parser).catch((error) => {
    skipRest(parser);
    return error;
  });
  return new RowToken([{ value, metadata: { type: {} } }]);
}

for (const method of ["readRowToken", "readNbcRowToken"]) {
  const readAsDriver = prototype[method];
  prototype[method] = function (this: Parser) {
    return marked.has(this.options) ? readChunkToken(this) : readAsDriver.call(this);
  };
}

/** Makes each of the connection's rows a `ChunkedRow`. */
export function readInChunks(connection: Connection): void {
  marked.add(connection.config.options);
}

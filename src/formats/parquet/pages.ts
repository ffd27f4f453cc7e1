import { promisify } from "node:util";
import { gzip } from "node:zlib";
import * as snappy from "snappy";
import type { Compression } from "../format";
import type { Scratch } from "../scratch";
import { CONTENT, ENCODING, PAGE, PAGE_TYPE } from "./spec";
import { i32, serialize, struct } from "./thrift-writer";

/** Less than this is compressed sooner than it is handed to another thread. */
const WORTH_A_THREAD = 2 ** 14;

const COMPRESSORS: Record<Compression, (bytes: Buffer) => Buffer | Promise<Buffer>> = {
  snappy: (bytes) => (bytes.length < WORTH_A_THREAD ? snappy.compressSync(bytes) : snappy.compress(bytes)),
  gzip: promisify(gzip),
  none: (bytes) => bytes,
};

export interface Page {
  type: keyof typeof PAGE_TYPE;
  encoding: "plain" | "dictionary";
  /** Counting NULLs. */
  values: number;
  content: Buffer;
}

/** Where the pages of a row group wait. */
export interface PageStore {
  compression: Compression;
  memory: Scratch;
}

export interface StoredPage {
  bytes: Buffer;
  /** Its length if it were not compressed. */
  plainBytes: number;
}

/** Compresses a page, and puts its header before it. The content is in use until then, and no longer. */
export async function storePage(
  { type, encoding, values, content }: Page,
  { compression, memory }: PageStore,
): Promise<StoredPage> {
  const stored = await COMPRESSORS[compression](content);
  const levels = type === "data" ? i32(ENCODING.runs) : undefined;
  const header = serialize(
    struct({
      [PAGE.type]: i32(PAGE_TYPE[type]),
      [PAGE.plainBytes]: i32(content.length),
      [PAGE.storedBytes]: i32(stored.length),
      [PAGE[type]]: struct({
        [CONTENT.values]: i32(values),
        [CONTENT.encoding]: i32(ENCODING[encoding]),
        [CONTENT.definitionEncoding]: levels,
        [CONTENT.repetitionEncoding]: levels,
      }),
    }),
  );
  const bytes = memory.take(header.length + stored.length);
  stored.copy(bytes, header.copy(bytes));
  return { bytes, plainBytes: header.length + content.length };
}

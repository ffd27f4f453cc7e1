import { createHash } from "node:crypto";

const BLOCK_BYTES = 8 * 2 ** 20;
const MOST_BLOCKS = 50_000;

/** Staging is a blob's uncommitted blocks, which no reader can see. */
export interface StagedBlocks {
  /** Carries the fence, and is unique to one upload. */
  tag: string;
  count: number;
  /** All block ids of a blob must be of one length, and another tool may have set it. */
  idBytes: number;
}

export const DEFAULT_ID_BYTES = 24;
/** Two bytes number the block. The rest keep one upload's blocks apart from another's. */
export const FEWEST_ID_BYTES = 4;

export function blockId({ tag, idBytes }: StagedBlocks, index: number): string {
  const id = createHash("shake256", { outputLength: idBytes }).update(tag).digest();
  id.writeUInt16BE(index, idBytes - 2);
  return id.toString("base64");
}

export function blockIds(uploads: StagedBlocks[]): string[] {
  return uploads.flatMap((upload) => Array.from({ length: upload.count }, (_, index) => blockId(upload, index)));
}

export function refuseTooManyBlocks(count: number): void {
  if (count <= MOST_BLOCKS) return;
  throw new Error(
    "The file needs more than 50,000 blocks (390 GiB). Set partitionOption, and remove fileName to get a file for each part.",
  );
}

/** Regroups bytes into blocks of about equal size. */
export async function* inBlocks(bytes: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  let chunks: Uint8Array[] = [];
  let size = 0;
  let count = 0;
  for await (const chunk of bytes) {
    refuseTooManyBlocks(count + 1);
    chunks.push(chunk);
    size += chunk.length;
    if (size < BLOCK_BYTES) continue;
    yield Buffer.concat(chunks);
    [chunks, size, count] = [[], 0, count + 1];
  }
  if (size > 0) yield Buffer.concat(chunks);
}

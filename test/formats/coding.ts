import { loadDecoder, loadEncoder } from "../../src/formats/format";
import { cellsOf, toBatch } from "../../src/model/batches";

/** Each body, a list of batches' cells, has an encoder of its own. Its piece goes through JSON, as in the ledger. */
export async function encodeInPieces(format, columns, bodies, options = {}) {
  const [chunks, pieces] = [[(await loadEncoder(format, options)).head(columns)], []];
  for (const batches of bodies) {
    async function* all() {
      for (const cells of batches) yield toBatch(columns, cells);
    }
    const body = (await loadEncoder(format, options)).body({ columns, batches: all() });
    let bytes = 0;
    for await (const chunk of body.bytes) {
      chunks.push(chunk);
      bytes += chunk.length;
    }
    const rows = batches.reduce((sum, [cells]) => sum + cells.length, 0);
    expect(body.piece()).toMatchObject({ bytes, rows });
    pieces.push(JSON.parse(JSON.stringify(body.piece())));
  }
  return Buffer.concat([...chunks, (await loadEncoder(format, options)).tail(columns, pieces)]);
}

export function encode(format, columns, batches, options = {}) {
  return encodeInPieces(format, columns, [batches], options);
}

/** The cells of each column, and the most that was read or decoded at once. */
export async function decode(format, bytes, options = {}, expected = []) {
  const largest = { read: 0, batch: 0 };
  async function read(start, length) {
    largest.read = Math.max(largest.read, length);
    return Buffer.from(bytes.subarray(start, start + length));
  }
  const { columns, batches } = await (await loadDecoder(format, options)).rows({ size: bytes.length, read }, expected);
  const cells = columns.map(() => []);
  for await (const batch of batches) {
    largest.batch = Math.max(largest.batch, batch.data.byteLength);
    for (const [index, column] of cells.entries()) column.push(cellsOf(batch, index));
  }
  return { names: columns.map(({ name }) => name), cells: cells.map((column) => column.flat()), largest };
}

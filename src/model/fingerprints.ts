import { hash } from "node:crypto";
import type { Data } from "apache-arrow";
import type { Batch } from "./batches";
import { bitAt, copyBytes, divideWords, isNull, ticksOf, validityOf, viewOf } from "./buffers";
import type { Column, ColumnType } from "./columns";
import { BLOCK_BYTES, RowHashes } from "./row-hashes";

// A row's message has each value that is not NULL, in the order of the columns' names. A value's first block is seven
// bytes of the SHA-256 of its column's name, a byte for its form, and an int64: the value, or the length of its bytes.
// Any more of it follows in whole blocks, padded with zeros.

export const FINGERPRINT_BYTES = 16;

/** An exact number's form is its scale, once it has no zeros to spare. One beyond 64 bits adds `wide`. */
const FORM = { wide: 64, boolean: 128, float: 129, bytes: 130, date: 131, time: 132, datetime: 133, instant: 134 };
const DECIMAL_WORDS = 4;

/** The first two words of a column's values, with no form yet. */
interface Tag {
  first: number;
  second: number;
}

type Hasher = (hashes: RowHashes, data: Data, tag: Tag) => void;

function withForm({ second }: Tag, form: number): number {
  return second | (form << 24);
}

function ofWords(form: number): Hasher {
  return (hashes, data, tag) => {
    const [{ values, length }, validity, second] = [data, validityOf(data), withForm(tag, form)];
    for (let row = 0; row < length; row++) {
      if (isNull(validity, row)) continue;
      const value = form === FORM.boolean ? bitAt(values, row) : values[row];
      hashes.add(row, tag.first, second, value, value >> 31);
    }
  };
}

function ofInt64(form: number): Hasher {
  return (hashes, data, tag) => {
    const [values, validity, second] = [ticksOf(data), validityOf(data), withForm(tag, form)];
    const offsets: Int16Array | undefined = data.children[1]?.values;
    for (let row = 0, rows = data.length; row < rows; row++) {
      if (isNull(validity, row)) continue;
      hashes.add(row, tag.first, second, values.getInt32(row * 8, true), values.getInt32(row * 8 + 4, true));
      if (offsets) hashes.add(row, offsets[row] as number, 0, 0, 0);
    }
  };
}

const block = viewOf(new Uint8Array(BLOCK_BYTES));

/** As doubles, with one pattern for every NaN. */
const ofFloats: Hasher = (hashes, data, tag) => {
  const [{ values, length }, validity, second] = [data, validityOf(data), withForm(tag, FORM.float)];
  for (let row = 0; row < length; row++) {
    if (isNull(validity, row)) continue;
    const value = values[row];
    block.setFloat64(0, value, true);
    if (Number.isNaN(value)) hashes.add(row, tag.first, second, -1, -1);
    else hashes.add(row, tag.first, second, block.getInt32(0, true), block.getInt32(4, true));
  }
};

const number = new Int32Array(DECIMAL_WORDS);
const tenth = new Int32Array(DECIMAL_WORDS);

/** Takes the zeros off the end of the fraction in the first words of `number`, and gives the scale that is left. */
function shorten(words: number, scale: number): number {
  let left = scale;
  for (; left > 0 && ((number[0] as number) & 1) === 0; left--) {
    for (let word = 0; word < words; word++) tenth[word] = number[word] as number;
    if (divideWords(tenth, words, 10) !== 0) break;
    for (let word = 0; word < words; word++) number[word] = tenth[word] as number;
  }
  return left;
}

function isWide(): boolean {
  const sign = (number[1] as number) >> 31;
  return number[2] !== sign || number[3] !== sign;
}

function ofDecimals(scale: number): Hasher {
  return (hashes, data, tag) => {
    const [values, validity] = [viewOf(data.values), validityOf(data)];
    for (let row = 0, rows = data.length; row < rows; row++) {
      if (isNull(validity, row)) continue;
      for (let word = 0; word < DECIMAL_WORDS; word++)
        number[word] = values.getInt32((row * DECIMAL_WORDS + word) * 4, true);
      const left = shorten(isWide() ? DECIMAL_WORDS : 2, scale);
      hashes.add(
        row,
        tag.first,
        withForm(tag, isWide() ? left + FORM.wide : left),
        number[0] as number,
        number[1] as number,
      );
      if (isWide()) hashes.add(row, number[2] as number, number[3] as number, 0, 0);
    }
  };
}

function addBlock(hashes: RowHashes, row: number, from: DataView, at: number): void {
  hashes.add(
    row,
    from.getInt32(at, true),
    from.getInt32(at + 4, true),
    from.getInt32(at + 8, true),
    from.getInt32(at + 12, true),
  );
}

const ofBytes: Hasher = (hashes, data, tag) => {
  const [values, validity, second] = [viewOf(data.values), validityOf(data), withForm(tag, FORM.bytes)];
  const offsets = data.valueOffsets as Int32Array;
  for (let row = 0, rows = data.length; row < rows; row++) {
    if (isNull(validity, row)) continue;
    let at = offsets[row] as number;
    const end = offsets[row + 1] as number;
    hashes.add(row, tag.first, second, end - at, 0);
    for (; at + BLOCK_BYTES <= end; at += BLOCK_BYTES) addBlock(hashes, row, values, at);
    if (at === end) continue;
    for (let word = 0; word < BLOCK_BYTES; word += 4) block.setInt32(word, 0);
    copyBytes(values, at, end - at, block, 0);
    addBlock(hashes, row, block, 0);
  }
};

/** The same for a value whatever the size of its type. */
function hasherOf(type: ColumnType): Hasher {
  switch (type.kind) {
    case "integer":
      return type.bits === 64 ? ofInt64(0) : ofWords(0);
    case "decimal":
      return ofDecimals(type.scale);
    case "float":
      return ofFloats;
    case "text":
    case "uuid":
    case "binary":
      return ofBytes;
    case "boolean":
    case "date":
      return ofWords(FORM[type.kind]);
    case "time":
    case "datetime":
    case "instant":
      return ofInt64(FORM[type.kind]);
  }
}

function tagOf(name: string): Tag {
  const digest = hash("sha256", name, "buffer");
  return { first: digest.readInt32LE(0), second: digest.readUIntLE(4, 3) };
}

/**
 * Gives each row of a batch a fingerprint of its first `columns`. Reordering or widening columns changes none, and
 * nor does adding one that is NULL. The ledger stores these, so the method must never change.
 */
export function fingerprinter(columns: Column[]): (batch: Batch) => Buffer {
  const parts = columns
    .map(({ name, type }, index) => ({ name, index, tag: tagOf(name), hasher: hasherOf(type) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return (batch) => {
    const hashes = new RowHashes(batch.numRows);
    for (const { index, tag, hasher } of parts) hasher(hashes, batch.data.children[index] as Data, tag);
    return hashes.finish();
  };
}

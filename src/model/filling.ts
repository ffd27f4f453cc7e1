import { WORD } from "./buffers";

// For filling a column's buffers, with no bigint for each value.

export function setBit(bits: Uint8Array, index: number): void {
  bits[index >> 3] = (bits[index >> 3] as number) | (1 << (index & 7));
}

/** Stores `high * 2^32 + low` as a row's 64-bit integer. `low` may be any safe integer. */
export function setInt64(words: Int32Array, row: number, high: number, low: number): void {
  const carry = Math.floor(low / WORD);
  words[row * 2] = low - carry * WORD;
  words[row * 2 + 1] = high + carry;
}

/** Stores the ticks of a time of day on a day since 1970. A day has 201 words of ticks, and a rest. */
export function setTicks(words: Int32Array, row: number, day: number, time: number): void {
  setInt64(words, row, day * 201, day * 711_573_504 + time);
}

/** Changes the sign of a row's 128-bit integer. */
export function negateInt128(words: Int32Array, row: number): void {
  for (let index = row * 4, carry = 1; index < row * 4 + 4; index++) {
    const word = (~(words[index] as number) + carry) | 0;
    words[index] = word;
    if (word !== 0) carry = 0;
  }
}

// MurmurHash3_x86_128 with a seed of 0. A library would hash a row in one call, after its values had been gathered
// from the columns. Here every row has a running hash, so that each column is read once, where it lies.

// Inside a vm context, as under Jest, each look-up of a global costs more than the arithmetic.
const { imul } = Math;

const WORDS = 4;
export const BLOCK_BYTES = 16;
const C1 = 0x239b_961b;
const C2 = 0xab0e_9789 | 0;
const C3 = 0x38b3_4ae5;
const C4 = 0xa1e3_8b93 | 0;

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

function avalanche(word: number): number {
  const first = imul(word ^ (word >>> 16), 0x85eb_ca6b);
  const second = imul(first ^ (first >>> 13), 0xc2b2_ae35);
  return second ^ (second >>> 16);
}

export class RowHashes {
  private readonly states: Int32Array;
  private readonly lengths: Int32Array;

  constructor(rows: number) {
    this.states = new Int32Array(rows * WORDS);
    this.lengths = new Int32Array(rows);
  }

  /** Adds a block of four words to a row's message. */
  add(row: number, a: number, b: number, c: number, d: number): void {
    const { states, lengths } = this;
    const at = row * WORDS;
    const h1 = (states[at] as number) ^ imul(rotate(imul(a, C1), 15), C2);
    const h2 = states[at + 1] as number;
    const h3 = states[at + 2] as number;
    const h4 = states[at + 3] as number;
    const first = (imul(rotate(h1, 19) + h2, 5) + 0x561c_cd1b) | 0;
    states[at] = first;
    states[at + 1] = imul(rotate(h2 ^ imul(rotate(imul(b, C2), 16), C3), 17) + h3, 5) + 0x0bca_a747;
    states[at + 2] = imul(rotate(h3 ^ imul(rotate(imul(c, C3), 17), C4), 15) + h4, 5) + (0x96cd_1c35 | 0);
    states[at + 3] = imul(rotate(h4 ^ imul(rotate(imul(d, C4), 18), C1), 13) + first, 5) + 0x32ac_3b17;
    lengths[row] = (lengths[row] as number) + BLOCK_BYTES;
  }

  /** Sixteen bytes for each row. */
  finish(): Buffer {
    const { states, lengths } = this;
    for (let row = 0, at = 0; row < lengths.length; row++, at += WORDS) {
      const length = lengths[row] as number;
      const h2 = (states[at + 1] as number) ^ length;
      const h3 = (states[at + 2] as number) ^ length;
      const h4 = (states[at + 3] as number) ^ length;
      const h1 = (((states[at] as number) ^ length) + h2 + h3 + h4) | 0;
      const second = avalanche((h1 + h2) | 0);
      const third = avalanche((h1 + h3) | 0);
      const fourth = avalanche((h1 + h4) | 0);
      const first = (avalanche(h1) + second + third + fourth) | 0;
      states[at] = first;
      states[at + 1] = first + second;
      states[at + 2] = first + third;
      states[at + 3] = first + fourth;
    }
    return Buffer.from(states.buffer);
  }
}

// Parquet's hybrid of repeated values and packed bits, for NULLs and for indexes into a dictionary.

const GROUP = 8;
/** As other writers have it, so that a header is one byte. */
const MOST_GROUPS = 63;
/** Shorter repeats take less room among packed bits. */
const LEAST_REPEATED_BITS = 32;

/** How much `writeRuns` may write. */
export function runsRoom(count: number, bits: number): number {
  return (Math.ceil(count / GROUP) + 1) * (bits + 3);
}

/** Gives where it ends, as `writeRuns` does. */
export function writeRepeat(value: number, count: number, bits: number, out: Uint8Array, start: number): number {
  let [at, header] = [start, count * 2];
  for (; header >= 128; header >>>= 7) out[at++] = header | 128;
  out[at++] = header;
  out[at++] = value;
  if (bits > 8) out[at++] = value >> 8;
  return at;
}

export function writeRuns(values: Uint16Array, bits: number, out: Uint8Array, start: number): number {
  const { length } = values;
  const leastRepeat = Math.max(GROUP, LEAST_REPEATED_BITS / bits);
  let [at, header, groups] = [start, 0, 0];
  for (let index = 0; index < length; ) {
    const value = values[index] as number;
    let end = index + 1;
    while (end < length && values[end] === value) end++;
    if (end - index >= leastRepeat) {
      at = writeRepeat(value, end - index, bits, out, at);
      index = end;
      groups = 0;
      continue;
    }
    if (groups === 0) header = at++;
    out[header] = ++groups * 2 + 1;
    if (groups === MOST_GROUPS) groups = 0;
    for (let last = index + GROUP, pending = 0, held = 0; index < last; index++) {
      if (index < length) pending |= (values[index] as number) << held;
      for (held += bits; held >= 8; held -= 8, pending >>>= 8) out[at++] = pending;
    }
  }
  return at;
}

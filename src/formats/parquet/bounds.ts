import { isInt64Below, viewOf } from "../../model/buffers";
import type { ColumnType } from "../../model/columns";
import { LENGTH_BYTES } from "./plain";
import { type Storage, storageOf } from "./schema";

/** Longer text is cut, or a footer would hold whole documents. */
const LONGEST_BOUND = 64;
const SIGN = 1 << 31;
const LAST_CODE_POINT = 0x10_ffff;
const [FIRST_SURROGATE, AFTER_SURROGATES] = [0xd800, 0xe000];

/** No value is below `min` or above `max`. They are in hexadecimal. */
export interface Bounds {
  min: string;
  max: string;
  isMinCut?: true;
  isMaxCut?: true;
}

/** Where the least and the greatest of some PLAIN values start. Undefined if they have no order. */
type Scan = (values: DataView, width: number) => [number, number] | undefined;

// Each type has a loop of its own, since a shared one would call through a pointer for every value.

const scanInt32: Scan = (values) => {
  let [least, most] = [0, 0];
  for (let at = 4, end = values.byteLength; at < end; at += 4) {
    const value = values.getInt32(at, true);
    if (value > values.getInt32(most, true)) most = at;
    else if (value < values.getInt32(least, true)) least = at;
  }
  return [least, most];
};

const scanInt64: Scan = (values) => {
  let [least, most] = [0, 0];
  for (let at = 8, end = values.byteLength; at < end; at += 8) {
    if (isInt64Below(values, most, values, at)) most = at;
    else if (isInt64Below(values, at, values, least)) least = at;
  }
  return [least, most];
};

/** Readers disagree on where NaN sorts, and some would skip it if the bounds left it out. */
const scanFloats: Scan = (values, width) => {
  let [least, most, min, max] = [0, 0, Infinity, -Infinity];
  for (let at = 0, end = values.byteLength; at < end; at += width) {
    const value = width === 4 ? values.getFloat32(at, true) : values.getFloat64(at, true);
    if (Number.isNaN(value)) return undefined;
    if (value < min) {
      min = value;
      least = at;
    }
    if (value > max) {
      max = value;
      most = at;
    }
  }
  return [least, most];
};

/** Negative, zero or positive, by the first unsigned byte that differs. */
function compareBytes(values: DataView, a: number, b: number, length: number): number {
  let at = 0;
  for (; at + 4 <= length; at += 4) {
    const first = values.getUint32(a + at);
    const second = values.getUint32(b + at);
    if (first !== second) return first < second ? -1 : 1;
  }
  for (; at < length; at++) {
    const difference = values.getUint8(a + at) - values.getUint8(b + at);
    if (difference !== 0) return difference;
  }
  return 0;
}

function isSignedBelow(values: DataView, a: number, b: number, width: number): boolean {
  return (values.getInt8(a) - values.getInt8(b) || compareBytes(values, a + 1, b + 1, width - 1)) < 0;
}

const scanBigEndian: Scan = (values, width) => {
  let [least, most] = [0, 0];
  for (let at = width, end = values.byteLength; at < end; at += width) {
    if (isSignedBelow(values, most, at, width)) most = at;
    else if (isSignedBelow(values, at, least, width)) least = at;
  }
  return [least, most];
};

function isTextBelow(values: DataView, a: number, b: number): boolean {
  const length = values.getInt32(a, true);
  const other = values.getInt32(b, true);
  const shared = Math.min(length, other, LONGEST_BOUND);
  return (compareBytes(values, a + LENGTH_BYTES, b + LENGTH_BYTES, shared) || length - other) < 0;
}

/** A number that orders texts as their first four bytes do. */
function leadOf(values: DataView, at: number, length: number): number {
  if (length >= 4) return values.getInt32(at + LENGTH_BYTES) ^ SIGN;
  let lead = SIGN;
  for (let byte = 0; byte < length; byte++) lead ^= values.getUint8(at + LENGTH_BYTES + byte) << (24 - 8 * byte);
  return lead;
}

const scanText: Scan = (values) => {
  let [least, most] = [0, 0];
  let leastLead = leadOf(values, 0, values.getInt32(0, true));
  let mostLead = leastLead;
  for (let at = 0, end = values.byteLength; at < end; ) {
    const length = values.getInt32(at, true);
    const lead = leadOf(values, at, length);
    if (lead >= mostLead && isTextBelow(values, most, at)) {
      most = at;
      mostLead = lead;
    } else if (lead <= leastLead && isTextBelow(values, at, least)) {
      least = at;
      leastLead = lead;
    }
    at += LENGTH_BYTES + length;
  }
  return [least, most];
};

const SCANS: Record<Storage["physical"], Scan> = {
  boolean: scanBigEndian,
  int32: scanInt32,
  int64: scanInt64,
  float: scanFloats,
  double: scanFloats,
  fixedBytes: scanBigEndian,
  bytes: scanText,
};

/** A copy of the PLAIN value at `at`. Of a long one, just enough to show that it is long. */
function sample(values: Buffer, at: number, width: number): Buffer {
  const length = width || LENGTH_BYTES + Math.min(values.readInt32LE(at), LONGEST_BOUND + 1);
  const copy = Buffer.from(values.subarray(at, at + length));
  if (width === 0) copy.writeInt32LE(length - LENGTH_BYTES);
  return copy;
}

/** Text is cut between characters. */
function cut(value: Buffer, isText: boolean): Buffer {
  let end = LONGEST_BOUND;
  while (isText && end > 0 && value.readUInt8(end) >> 6 === 0b10) end--;
  return value.subarray(0, end);
}

/** A value above all that start with `prefix`, if there is one. */
function successor(prefix: Buffer, isText: boolean): Buffer | undefined {
  const units = isText ? Array.from(prefix.toString(), (character) => character.codePointAt(0) as number) : [...prefix];
  const last = units.findLastIndex((unit) => unit < (isText ? LAST_CODE_POINT : 0xff));
  if (last < 0) return undefined;
  const next = (units[last] as number) + 1;
  const raised = [...units.slice(0, last), next === FIRST_SURROGATE ? AFTER_SURROGATES : next];
  return isText ? Buffer.from(String.fromCodePoint(...raised)) : Buffer.from(raised);
}

function boundsOfText(min: Buffer, max: Buffer, isText: boolean): Bounds | undefined {
  const [isMinCut, isMaxCut] = [min, max].map(({ length }) => length > LONGEST_BOUND || undefined);
  const upper = isMaxCut ? successor(cut(max, isText), isText) : max;
  const lower = isMinCut ? cut(min, isText) : min;
  return upper && { min: lower.toString("hex"), max: upper.toString("hex"), isMinCut, isMaxCut };
}

/** The format asks for -0 as a least value and +0 as a greatest, whichever zero was met. */
function signZero(float: Buffer, signByte: number): void {
  if ((float.length === 4 ? float.readFloatLE() : float.readDoubleLE()) === 0) float[float.length - 1] = signByte;
}

/** Gathers the least and greatest values of a column chunk, by which readers skip row groups. */
export class Extremes {
  private readonly storage: Storage;
  /** Those of each page. Undefined once one has had no order. */
  private samples: Buffer[] | undefined = [];

  constructor(private readonly type: ColumnType) {
    this.storage = storageOf(type);
  }

  add(plain: Buffer): void {
    if (plain.length === 0 || !this.samples) return;
    const found = this.scan(plain);
    if (found) this.samples.push(...found);
    else this.samples = undefined;
  }

  bounds(): Bounds | undefined {
    if (!this.samples?.length) return undefined;
    const [min, max] = (this.samples.length > 2 ? this.scan(Buffer.concat(this.samples)) : this.samples) as [
      Buffer,
      Buffer,
    ];
    const { kind } = this.type;
    if (this.storage.width === 0)
      return boundsOfText(min.subarray(LENGTH_BYTES), max.subarray(LENGTH_BYTES), kind !== "binary");
    if (kind === "float") {
      signZero(min, 0x80);
      signZero(max, 0);
    }
    return { min: min.toString("hex"), max: max.toString("hex") };
  }

  private scan(plain: Buffer): Buffer[] | undefined {
    const { physical, width } = this.storage;
    return SCANS[physical](viewOf(plain), width)?.map((at) => sample(plain, at, width));
  }
}

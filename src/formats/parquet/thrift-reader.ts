import { BINARY, BYTE, DOUBLE, FALSE, I16, I32, I64, LIST, LONG_LIST, STRUCT, TRUE } from "./thrift-writer";

/** A value in Thrift's compact protocol, and where its bytes lie. */
export interface ThriftValue {
  start: number;
  end: number;
  /** Its value, or for any other type the length of its content. */
  integer: number;
  /** A list's elements, or a struct's fields by their ids. */
  members: ThriftValue[];
}

/** Throws a RangeError if the bytes are not a struct. */
export function readStruct(bytes: Buffer): ThriftValue {
  let at = 0;
  const byte = (): number => bytes.readUInt8(at++);

  function unsigned(): number {
    for (let value = 0, weight = 1; ; weight *= 128) {
      const next = byte();
      value += (next & 127) * weight;
      if (next < 128) return value;
    }
  }

  function signed(): number {
    const zigzag = unsigned();
    return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
  }

  function elements(): ThriftValue[] {
    const header = byte();
    const count = header >> 4 === LONG_LIST ? unsigned() : header >> 4;
    if (!(count <= bytes.length - at)) throw new RangeError("A list is longer than its bytes.");
    return Array.from({ length: count }, () => value(Math.max(header & 15, BYTE)));
  }

  function fields(): ThriftValue[] {
    const found: ThriftValue[] = [];
    for (let id = 0, header = byte(); header !== 0; header = byte()) {
      id = header >> 4 === 0 ? signed() : id + (header >> 4);
      found[id] = value(header & 15);
    }
    return found;
  }

  function skipped(type: number): number {
    if (type === TRUE || type === FALSE) return 0;
    if (type === BYTE) return 1;
    if (type === DOUBLE) return 8;
    if (type === BINARY) return unsigned();
    throw new RangeError("A value has an unknown type.");
  }

  function value(type: number): ThriftValue {
    const read: ThriftValue = { start: at, end: at, integer: 0, members: [] };
    if (type === I16 || type === I32 || type === I64) read.integer = signed();
    else if (type === LIST) read.members = elements();
    else if (type === STRUCT) read.members = fields();
    else {
      read.integer = skipped(type);
      at += read.integer;
    }
    read.end = at;
    return read;
  }

  return value(STRUCT);
}

export function textOf(bytes: Buffer, { end, integer: length }: ThriftValue): string {
  return bytes.toString("utf8", end - length, end);
}

/** Writes a smaller integer, not below 0, over one that was read. It is padded to the same length. */
export function lowerInteger(bytes: Buffer, { start, end }: ThriftValue, integer: number): void {
  for (let at = start, rest = integer * 2; at < end; at++, rest = Math.floor(rest / 128)) {
    bytes[at] = (rest % 128) + (at < end - 1 ? 128 : 0);
  }
}

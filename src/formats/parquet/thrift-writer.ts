/** A value in Thrift's compact protocol. Its bytes are a Latin-1 string, the cheapest thing to join. */
export interface Thrift {
  type: number;
  bytes: string;
}

export const [TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, STRUCT] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12];
export const LONG_LIST = 15;

const char = String.fromCharCode;

function varint(value: number): string {
  return value < 128 ? char(value) : char(128 + (value % 128)) + varint(Math.floor(value / 128));
}

export const bool = (value: boolean): Thrift => ({ type: value ? TRUE : FALSE, bytes: "" });
export const i8 = (value: number): Thrift => ({ type: BYTE, bytes: char(value) });
// Parquet's metadata has no negative integers.
export const i32 = (value: number): Thrift => ({ type: I32, bytes: varint(value * 2) });
export const i64 = (value: number): Thrift => ({ type: I64, bytes: varint(value * 2) });

export function binary(text: string, encoding: BufferEncoding = "utf8"): Thrift {
  const bytes = Buffer.from(text, encoding).toString("latin1");
  return { type: BINARY, bytes: varint(bytes.length) + bytes };
}

/** An empty list is one of structs. */
export function list(elements: Thrift[]): Thrift {
  const { length } = elements;
  const header = char((Math.min(length, LONG_LIST) << 4) | (elements[0]?.type ?? STRUCT));
  const content = elements.map(({ bytes }) => bytes).join("");
  return { type: LIST, bytes: header + (length < LONG_LIST ? "" : varint(length)) + content };
}

/** Takes the fields by their ids. */
export function struct(fields: Record<number, Thrift | undefined> = {}): Thrift {
  let [bytes, last] = ["", 0];
  for (const key in fields) {
    const [id, field] = [Number(key), fields[key]];
    if (!field) continue;
    bytes += (id - last < 16 ? char(((id - last) << 4) | field.type) : char(field.type) + varint(id * 2)) + field.bytes;
    last = id;
  }
  return { type: STRUCT, bytes: `${bytes}\0` };
}

export function serialize({ bytes }: Thrift): Buffer {
  return Buffer.from(bytes, "latin1");
}

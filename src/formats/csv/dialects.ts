import type { Data } from "apache-arrow";
import { bitAt, contentBytes } from "../../model/buffers";
import { toBuffer } from "../../model/cell-text";
import { type TextWriter, textRoom, textWriter, writeAscii } from "../../model/column-text";
import type { ColumnType } from "../../model/columns";
import { TICK_DIGITS } from "../../model/moments";
import type { CsvDialect } from "../format";

export const [QUOTE, BACKSLASH, COMMA, CR, LF] = [34, 92, 44, 13, 10];
/** ADF has no type for a date alone. */
const MIDNIGHT = " 00:00:00.0000000";

export interface Dialect {
  /** Goes before a quote inside quotes, and before itself. */
  escape: number;
  field(type: ColumnType, data: Data, out: Buffer): TextWriter;
}

/** How much all a column's fields may take, in either dialect. */
export function fieldRoom(type: ColumnType, data: Data): number {
  if (type.kind === "text" || type.kind === "uuid") return 2 * (data.length + contentBytes(data));
  return textRoom(type, data);
}

function quoted(data: Data, escaper: number, out: Buffer): TextWriter {
  const [values, offsets] = [data.values as Uint8Array, data.valueOffsets as Int32Array];
  return (row, start) => {
    let at = start;
    out[at++] = QUOTE;
    for (let from = offsets[row] as number, end = offsets[row + 1] as number; from < end; from++) {
      const byte = values[from] as number;
      if (byte === QUOTE || byte === escaper) out[at++] = escaper;
      out[at++] = byte;
    }
    out[at++] = QUOTE;
    return at;
  };
}

/** Whether the character that starts at `at` is white space. No such character has four bytes. */
function isSpace(text: Uint8Array, at: number): boolean {
  const lead = text[at] as number;
  if (lead < 0x80) return lead === 32 || (lead >= 9 && lead <= 13);
  if (lead >= 0xf0) return false;
  const second = (text[at + 1] as number) & 63;
  const code =
    lead < 0xe0 ? ((lead & 31) << 6) | second : ((lead & 15) << 12) | (second << 6) | ((text[at + 2] as number) & 63);
  return /\s/.test(String.fromCharCode(code));
}

/** The empty string is quoted, which tells it from NULL. So is text with a space at an end, which readers may trim. */
export function quotedIfNeeded(data: Data, escaper: number, out: Buffer): TextWriter {
  const [values, offsets] = [data.values as Uint8Array, data.valueOffsets as Int32Array];
  const inQuotes = quoted(data, escaper, out);
  const special = new Uint8Array(256);
  for (const byte of [QUOTE, escaper, COMMA, CR, LF]) special[byte] = 1;
  return (row, start) => {
    const first = offsets[row] as number;
    const end = offsets[row + 1] as number;
    let last = end - 1;
    while (last > first && (values[last] as number) >> 6 === 0b10) last--;
    if (first === end || isSpace(values, first) || isSpace(values, last)) return inQuotes(row, start);
    let at = start;
    for (let from = first; from < end; from++) {
      const byte = values[from] as number;
      if (special[byte] === 1) return inQuotes(row, start);
      out[at++] = byte;
    }
    return at;
  };
}

function base64({ values, valueOffsets }: Data, out: Buffer): TextWriter {
  const bytes = toBuffer(values);
  return (row, at) =>
    at + out.write(bytes.toString("base64", valueOffsets[row], valueOffsets[row + 1]) || '""', at, "latin1");
}

function adfField(type: ColumnType, data: Data, out: Buffer): TextWriter {
  switch (type.kind) {
    case "text":
      return quoted(data, BACKSLASH, out);
    case "uuid":
      return quotedIfNeeded(data, BACKSLASH, out);
    case "boolean":
      return (row, at) => writeAscii(bitAt(data.values, row) ? "True" : "False", out, at);
    case "binary":
      return base64(data, out);
    case "date": {
      const write = textWriter(type, data, out);
      return (row, at) => writeAscii(MIDNIGHT, out, write(row, at));
    }
    case "datetime":
      return textWriter({ ...type, digits: TICK_DIGITS }, data, out);
    case "instant": {
      const write = textWriter({ ...type, digits: TICK_DIGITS }, data, out);
      return (row, at) => {
        const end = write(row, at);
        const offset = end - "+00:00".length;
        out.copyWithin(offset + 1, offset, end);
        writeAscii(" ", out, offset);
        return end + 1;
      };
    }
    default:
      return textWriter(type, data, out);
  }
}

export const DIALECTS: Record<CsvDialect, Dialect> = {
  rfc4180: {
    escape: QUOTE,
    field: (type, data, out) =>
      type.kind === "text" || type.kind === "uuid" ? quotedIfNeeded(data, QUOTE, out) : textWriter(type, data, out),
  },
  adf: { escape: BACKSLASH, field: adfField },
};

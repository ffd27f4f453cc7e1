import type { Chunk } from "../sql/reader";
import { MALFORMED, NULL, WireRows } from "../sql/wire-rows";
import { decode } from "./decoders";

/** A column of a result, as tedious describes it. */
export interface Metadata {
  type: { name: string };
  dataLength?: number;
  scale?: number;
  collation?: { codepage?: string };
}

const ROW = 0xd1;
/** A row that opens with a bitmap of its NULLs, and leaves those values out. */
const NBCROW = 0xd2;

// How the end of a value is found ([MS-TDS] 2.2.5.2). A layout that is not negative is the value's fixed length.
/** A length of one byte comes first, 0 for NULL. */
const BYTE = -1;
/** A length of two bytes, 0xFFFF for NULL. */
const SHORT = -2;
/** A length of four bytes, 0 for NULL. */
const LONG = -3;
/** A pointer with its length, 0 for NULL; a timestamp of eight bytes; a length of four. */
const POINTER = -4;
/** A length of eight bytes, -1 for NULL and -2 if unknown; then pieces, each with a length of four, up to an empty one. */
const PIECES = -5;

const MAX = 0xffff;
const TYPES_BY_LAYOUT: [number, string][] = [
  [0, "Null"],
  [1, "TinyInt Bit"],
  [2, "SmallInt"],
  [4, "Int Real SmallMoney SmallDateTime"],
  [8, "BigInt Float Money DateTime"],
  [BYTE, "IntN BitN FloatN MoneyN DateTimeN DecimalN NumericN UniqueIdentifier Date Time DateTime2 DateTimeOffset"],
  [SHORT, "Char VarChar NChar NVarChar Binary VarBinary"],
  [LONG, "Variant"],
  [POINTER, "Text NText Image"],
  [PIECES, "Xml UDT"],
];
const LAYOUTS = new Map(TYPES_BY_LAYOUT.flatMap(([layout, names]) => names.split(" ").map((name) => [name, layout])));

function layoutOf({ type, dataLength }: Metadata): number {
  const layout = LAYOUTS.get(type.name);
  if (layout === undefined) throw new Error(`The server sent a column of the unknown type ${type.name}.`);
  return layout === SHORT && dataLength === MAX ? PIECES : layout;
}

/**
 * Finds the values in a result's ROW and NBCROW tokens. It can stop at any byte and go on when more have come. It needs
 * only the lengths to have come, so its position may be ahead of the bytes.
 */
export class RowTokens {
  private readonly wire: WireRows;
  private readonly layouts: Int32Array;
  private at = 0;
  /** The next value's column; between rows, the number of columns. */
  private column: number;
  /** Where the row's bitmap begins, if it has one. */
  private bitmap = NULL;
  /** Where the length of a value in pieces lies, while its end is being looked for. */
  private pieces = NULL;

  constructor(columns: Metadata[]) {
    this.wire = new WireRows((column, type, index) => decode(column, type, columns[index] as Metadata));
    this.layouts = Int32Array.from(columns, layoutOf);
    this.column = columns.length;
  }

  /** Returns true when a chunk can be taken: it is full, or another kind of token follows. */
  receive(packet: Buffer): boolean {
    const { wire } = this;
    const width = this.layouts.length;
    wire.append(packet);
    while (this.column === width || this.locate()) {
      if (this.at >= wire.filled) break;
      const token = wire.bytes[this.at];
      if ((token !== ROW && token !== NBCROW) || wire.isFull(this.at)) return true;
      const end = this.at + 1 + (token === NBCROW ? (width + 7) >> 3 : 0);
      if (end > wire.filled) break;
      this.bitmap = token === NBCROW ? this.at + 1 : NULL;
      this.at = end;
      this.column = 0;
      wire.addRow(width);
    }
    wire.reserve(this.at);
    return false;
  }

  /** The rows, and the bytes that came after them. */
  take(): { chunk: Chunk; rest: Buffer } {
    const { wire } = this;
    const chunk = wire.take(this.at);
    const rest = wire.bytes;
    wire.drop(wire.filled);
    this.at = 0;
    return { chunk, rest };
  }

  /** Goes on through the row's values. Returns false if it must wait for more bytes. */
  private locate(): boolean {
    const { layouts, bitmap, wire } = this;
    const { view, filled, rows, spans } = wire;
    const width = layouts.length;
    let { at, column } = this;
    for (; column < width; column++) {
      const layout = layouts[column] as number;
      let length = layout;
      if (bitmap !== NULL && view.getUint8(bitmap + (column >> 3)) & (1 << (column & 7))) length = NULL;
      else if (layout === BYTE) {
        if (at >= filled) break;
        length = view.getUint8(at++) || NULL;
      } else if (layout === SHORT) {
        if (at + 2 > filled) break;
        length = view.getUint16(at, true);
        at += 2;
        if (length === MAX) length = NULL;
      } else if (layout === LONG) {
        if (at + 4 > filled) break;
        length = view.getUint32(at, true) || NULL;
        at += 4;
      } else if (layout === POINTER) {
        if (at >= filled) break;
        const pointer = view.getUint8(at);
        const header = pointer === 0 ? 1 : 1 + pointer + 8 + 4;
        if (at + header > filled) break;
        at += header;
        length = pointer === 0 ? NULL : view.getUint32(at - 4, true);
      } else if (layout === PIECES) {
        this.at = at;
        this.column = column;
        if (!this.locatePieces()) return false;
        at = this.at;
        continue;
      }
      at = spans.note(column, rows - 1, at, length);
    }
    this.at = at;
    this.column = column;
    return column === width;
  }

  private locatePieces(): boolean {
    const { wire } = this;
    const { view, filled, rows, spans } = wire;
    if (this.pieces === NULL) {
      if (this.at + 8 > filled) return false;
      this.at += 8;
      if (view.getInt32(this.at - 4, true) === -1 && view.getInt32(this.at - 8, true) === -1) {
        spans.note(this.column, rows - 1, this.at, NULL);
        return true;
      }
      this.pieces = this.at - 8;
    }
    const total = view.getInt32(this.pieces + 4, true) === -1 ? undefined : view.getUint32(this.pieces, true);
    for (let length = 1; length > 0; this.at += 4 + length) {
      if (this.at + 4 > filled) {
        // With room for the pieces' own lengths.
        if (total) wire.reserve(this.pieces + total + (total >>> 9));
        return false;
      }
      length = view.getUint32(this.at, true);
    }
    const start = this.pieces + 8 + 4;
    const joined = this.join(start) - start;
    spans.note(this.column, rows - 1, start, joined);
    if (total !== undefined && total !== joined) throw new Error(MALFORMED);
    this.pieces = NULL;
    return true;
  }

  /** Moves a value's pieces together, behind the first. Returns where they end. */
  private join(start: number): number {
    const { bytes, view } = this.wire;
    let end = start;
    for (let at = start; at < this.at; ) {
      const length = view.getUint32(at - 4, true);
      if (at !== end) bytes.copyWithin(end, at, at + length);
      end += length;
      at += length + 4;
    }
    return end;
  }
}

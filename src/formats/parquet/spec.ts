// The numbers of parquet.thrift: first its enums, then the ids of its structs' fields.

export const MAGIC = Buffer.from("PAR1");

export const PHYSICAL = { boolean: 0, int32: 1, int64: 2, float: 4, double: 5, bytes: 6, fixedBytes: 7 };
export const CONVERTED = { utf8: 0, decimal: 5, date: 6, timeMicros: 8, timestampMicros: 10, uint8: 11, int16: 16 };
/** `dictionary` is PLAIN_DICTIONARY, which Spark writes too. Old readers know no other. */
export const ENCODING = { plain: 0, dictionary: 2, runs: 3 };
export const CODEC = { none: 0, snappy: 1, gzip: 2 };
export const PAGE_TYPE = { data: 0, dictionary: 2 };
export const OPTIONAL = 1;

export const FILE = { version: 1, schema: 2, rows: 3, rowGroups: 4, createdBy: 6, columnOrders: 7 };
export const ELEMENT = {
  type: 1,
  length: 2,
  repetition: 3,
  name: 4,
  children: 5,
  converted: 6,
  scale: 7,
  precision: 8,
  logical: 10,
};
export const LOGICAL = { string: 1, decimal: 5, date: 6, time: 7, timestamp: 8, integer: 10 };
export const DECIMAL = { scale: 1, precision: 2 };
export const INTEGER = { bits: 1, isSigned: 2 };
export const TIME = { isUtc: 1, unit: 2 };
export const UNIT = { micros: 2 };
export const ORDER = { ofType: 1 };
export const GROUP = { columns: 1, plainBytes: 2, rows: 3, offset: 5, storedBytes: 6 };
export const CHUNK = { offset: 2, metadata: 3 };
export const METADATA = {
  type: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  values: 5,
  plainBytes: 6,
  storedBytes: 7,
  dataOffset: 9,
  dictionaryOffset: 11,
  statistics: 12,
  sizes: 16,
};
export const STATISTICS = { oldMax: 1, oldMin: 2, nulls: 3, max: 5, min: 6, isMaxExact: 7, isMinExact: 8 };
export const SIZES = { textBytes: 1 };
export const PAGE = { type: 1, plainBytes: 2, storedBytes: 3, data: 5, dictionary: 7 };
/** A dictionary's page has the first two. */
export const CONTENT = { values: 1, encoding: 2, definitionEncoding: 3, repetitionEncoding: 4 };

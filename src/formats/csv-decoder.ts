import { pipeline } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { type Batch, type Cells, toBatch } from "../model/batches";
import type { Column } from "../model/columns";
import { DamagedFile, type Decoder, type StoredFile } from "./format";

const FIRST_READ_BYTES = 2 ** 14;
const LONGEST_READ_BYTES = 2 ** 22;
const BATCH_CHARACTERS = 2 ** 19;
/** About the longest string that there can be. Without a limit, one stray quote would take in the whole file. */
const LONGEST_RECORD = 500 * 2 ** 20;

interface Line {
  record: string[];
  raw: string;
}

/** Reads grow, so that the header costs a small one and the rows cost few. */
async function* bytesOf(file: StoredFile): AsyncIterable<Buffer> {
  let length = FIRST_READ_BYTES;
  for (let start = 0; start < file.size; start += length, length = Math.min(length * 4, LONGEST_READ_BYTES)) {
    const bytes = await file.read(start, Math.min(length, file.size - start));
    // The parser turns all that it is given into records at once.
    for (let at = 0; at < bytes.length; at += FIRST_READ_BYTES) yield bytes.subarray(at, at + FIRST_READ_BYTES);
  }
}

async function* linesOf(file: StoredFile): AsyncGenerator<Line> {
  const parser = parse({ bom: true, raw: true, record_delimiter: ["\r\n", "\n"], max_record_size: LONGEST_RECORD });
  try {
    yield* pipeline(bytesOf(file), parser, () => {});
  } catch (error) {
    // The parser's own messages quote the file's values.
    throw error instanceof CsvError ? new DamagedFile(`line ${error.lines} is not well-formed CSV`) : error;
  }
}

/** An empty field is NULL unless it is quoted. The parser's callback would say so too, at several times the cost. */
function cellsOfLine({ record, raw }: Line): Cells {
  let at = 0;
  return record.map((text) => {
    const isQuoted = raw[at] === '"';
    at += (isQuoted ? text.replaceAll('"', '""').length + 2 : text.length) + 1;
    return text === "" && !isQuoted ? null : text;
  });
}

async function readHeader(lines: AsyncGenerator<Line>): Promise<Column[]> {
  const header = await lines.next();
  if (header.done || !/[\r\n]$/.test(header.value.raw)) throw new DamagedFile("it has no whole header row");
  return header.value.record.map((name) => ({ name, declared: "text", type: { kind: "text" } }));
}

async function* batchesOf(columns: Column[], lines: AsyncIterable<Line>): AsyncIterable<Batch> {
  let rows: Cells[] = [];
  let characters = 0;
  const take = (): Batch => {
    const cells = columns.map((_, index) => rows.map((row) => row[index] ?? null));
    [rows, characters] = [[], 0];
    return toBatch(columns, cells);
  };
  for await (const line of lines) {
    rows.push(cellsOfLine(line));
    characters += line.raw.length + columns.length * 8;
    if (characters >= BATCH_CHARACTERS) yield take();
  }
  if (rows.length > 0) yield take();
}

export const csvDecoder: Decoder = {
  async columns(file) {
    const lines = linesOf(file);
    return readHeader(lines).finally(() => lines.return(undefined));
  },
  async rows(file) {
    const lines = linesOf(file);
    const columns = await readHeader(lines);
    return { columns, batches: batchesOf(columns, lines) };
  },
};

import { isDateForm } from "../model/dated-names";
import { at, textAt } from "../model/json";
import type { Note } from "./findings";
import { fillHoles, hole, holesIn, isKnown, isRowKey } from "./holes";
import type { Dataset } from "./steps";

export const FILE_FORMATS: Record<string, string> = { Parquet: "parquet", DelimitedText: "csv" };

/** What a DelimitedText dataset must say for Tidemark to write the same. */
const CSV_FORM = {
  columnDelimiter: /^,$/,
  rowDelimiter: /^\r\n$/,
  quoteChar: /^"$/,
  escapeChar: /^["\\]$/,
  encodingName: /^utf-?8$/i,
  nullValue: /^$/,
};

/** What stands for a hole in the pattern of this part of a location. */
function placeholderOf(key: string, path: string): string | undefined {
  const form = /^date\.(.*)/.exec(path)?.[1];
  if (form) return isDateForm(form) ? `{${form}}` : undefined;
  const is = (rowKey: string): boolean => isRowKey(hole(path), rowKey);
  if (is(`SinkObjectSettings.${key}`) || (key === "container" && is("SinkObjectSettings.fileSystem")))
    return `{${key}}`;
  const ofSource = ["schema", "table"].find((name) => is(`SourceObjectSettings.${name}`));
  return ofSource && `{${ofSource}}`;
}

/** A part of a location as a pipeline's pattern. Undefined if the row says it all. */
function patternOf(key: string, value: unknown, note: Note): string | undefined {
  if (typeof value !== "string" || value === "") return undefined;
  const pattern = fillHoles(value, (path) => placeholderOf(key, path) ?? `<${hole(path)}>`);
  if (isKnown(pattern)) return pattern === `{${key}}` ? undefined : pattern;
  note(`its ${key} is ${pattern}, and what is in < > cannot be carried over. Set ${key}, or each row's own is used`);
  return undefined;
}

/** A delta's name ends in its two watermarks, which `fileNames: adf` adds. */
function withoutWatermarks(fileName: unknown): unknown {
  if (typeof fileName !== "string") return fileName;
  const [start, high] = holesIn(fileName).slice(-2);
  const hasThem = /watermarkColumnStartValue$/i.test(start ?? "") && high?.startsWith("activity.");
  return hasThem ? fileName.replace(/-[^-]*-[^-]*$/, "") : fileName;
}

function locationOf({ properties }: Dataset, note: Note): Record<string, string | undefined> {
  const location = at(properties, "location");
  return {
    container: patternOf("container", at(location, "container") ?? at(location, "fileSystem"), note),
    folderPath: patternOf("folderPath", at(location, "folderPath"), note),
    fileName: patternOf("fileName", withoutWatermarks(at(location, "fileName")), note),
  };
}

function compressionOf({ properties }: Dataset, format: string, note: Note): string | undefined {
  const codec = textAt(properties, "compressionCodec")?.toLowerCase();
  const usual = format === "csv" ? "none" : "snappy";
  if (codec === undefined || codec === usual || isRowKey(codec, "SinkObjectSettings.compressionCodec"))
    return undefined;
  if (codec === "gzip" || codec === "none") return codec;
  note(`${isKnown(codec) ? codec : "its"} compression is not written, so its files have: ${usual}`);
  return undefined;
}

function dialectOf({ properties }: Dataset, note: Note): string {
  for (const [key, form] of Object.entries(CSV_FORM)) {
    const value = at(properties, key);
    if (isKnown(value) && !form.test(value)) note(`its files have another ${key} than Tidemark's will`);
  }
  const header = at(properties, "firstRowAsHeader");
  if (!header) note("its files have no header row, and Tidemark's will");
  return at(properties, "escapeChar") === '"' ? "rfc4180" : "adf";
}

/** A pipeline's settings for the files that these datasets describe. The full load's comes first, and counts. */
export function fileSettings(
  [sink, ...others]: [Dataset, ...Dataset[]],
  note: Note,
): Record<string, string | undefined> {
  const format = textAt(FILE_FORMATS, sink.type);
  if (!format) return {};
  const location = locationOf(sink, note);
  for (const [key, pattern] of others.flatMap((other) => Object.entries(locationOf(other, note)))) {
    if (pattern !== location[key]) {
      const [kept, lost] = [location[key], pattern].map((text) => text ?? `{${key}}`);
      note(`some of its copies have the ${key} ${lost}, but all of Tidemark's will have ${kept}`);
    }
  }
  return {
    format,
    csv: format === "csv" ? dialectOf(sink, note) : undefined,
    compression: compressionOf(sink, format, note),
    fileNames: "adf",
    ...location,
  };
}

import { DamagedFile, type FormatName } from "../../formats/format";
import type { StoredTypes } from "../../formats/parquet/stored-types";
import { listed } from "../../model/errors";
import { type Problem, warning } from "../../model/findings";
import type { Inspection } from "../sink";
import type { FileStore } from "./file-sink";

type Store = Pick<FileStore<unknown>, "locate" | "open" | "list" | "probe" | "version">;

/** ADF puts a delta's window after the extension. Readers pass over names that begin with `_` or a dot. */
const PARQUET_NAME = /^[^_.].*\.parquet($|-)/is;

/** Undefined if it is gone, or is no Parquet file. */
async function typesOfFile(store: Store, path: string[], signal: AbortSignal): Promise<StoredTypes | undefined> {
  const { storedTypes } = await import("../../formats/parquet/stored-types");
  const file = await store.open(path, signal);
  try {
    return file ? await storedTypes(file) : undefined;
  } catch (error) {
    if (error instanceof DamagedFile) return undefined;
    throw error;
  } finally {
    await file?.close?.();
  }
}

/** The first and last by name of the row's own files or, if it has none, of the folder's. */
async function samples(store: Store, path: string[], inspection: Inspection): Promise<[string[], isOwn: boolean]> {
  const [folder, name] = [path.slice(0, -1), path.at(-1) as string];
  const stem = name.replace(/\.parquet$/i, "");
  const all = await inspection.once(["list", store.locate(folder)], () => store.list(folder, ""));
  const { names } = all.isPartial ? await store.list(folder, stem) : all;
  const own = names.filter(
    (other) => other.startsWith(stem) && /^($|\.parquet|-(\d|part-))/i.test(other.slice(stem.length)),
  );
  const found = own.length > 0 ? own : all.names.filter((other) => PARQUET_NAME.test(other));
  const ends = [...new Set([found[0], found.at(-1)])].filter((other) => other !== undefined);
  return [ends, own.length > 0];
}

async function otherTypes(store: Store, path: string[], inspection: Inspection): Promise<Problem[]> {
  const { columns = [], isDelta, signal } = inspection;
  const ours = (await import("../../formats/parquet/stored-types")).typesToStore(columns);
  const [names, isOwn] = await samples(store, path, inspection);
  for (const name of names) {
    const other = [...path.slice(0, -1), name];
    const theirs = await inspection.once(["types", store.locate(other)], () => typesOfFile(store, other, signal));
    const shared = [...ours].filter(([column]) => theirs?.has(column));
    // A folder may hold the files of other tables too.
    if (!isOwn && (shared.length < ours.size || shared.length !== theirs?.size)) continue;
    const changes = shared
      .filter(([column, type]) => theirs?.get(column) !== type)
      .map(([column, type]) => `"${column}" as ${theirs?.get(column)}, where Tidemark writes ${type}`);
    if (changes.length === 0) continue;
    const remedy =
      isDelta || name !== path.at(-1)
        ? "A reader that takes one schema for the folder may fail. Give the row a new folderPath, or rewrite the old files."
        : "The next load replaces the file. Make sure that its readers accept the new types.";
    return [warning("parquet-types", `${store.locate(other)} holds ${listed(changes)}.`, remedy)];
  }
  return [];
}

/** `path` is that of a full load, which a delta's files are named after. */
export async function inspectFiles(
  store: Store,
  { path, format }: { path: string[]; format: FormatName },
  inspection: Inspection,
): Promise<Problem[]> {
  const folder = path.slice(0, -1);
  await inspection.once(["probe", store.locate(folder)], () => store.probe(folder));
  // This fails if a folder stands in the file's place.
  if (!inspection.isDelta) await store.version(path);
  return format === "parquet" && inspection.columns ? otherTypes(store, path, inspection) : [];
}

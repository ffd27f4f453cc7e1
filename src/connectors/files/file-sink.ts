import { encodeFile, type FormatName, loadEncoder, type StoredFile } from "../../formats/format";
import type { Batch, Rows } from "../../model/batches";
import type { ReadBack, ReadBackRequest } from "../read-back";
import type { OutputRequest, Prepared, Sink, Staged, StagingKey } from "../sink";
import { nameFile } from "./file-names";
import { readBackFiles } from "./read-back";

/** A place that holds files, and can make one appear whole. */
export interface FileStore<Staging> {
  /** Whether the first part of every path must be a container. */
  needsContainer: boolean;
  locate(path: string[]): string;
  write(path: string[], key: StagingKey, bytes: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<Staging>;
  /** What tells the file at this path from any later one; null if there is none. */
  version(path: string[]): Promise<string | null>;
  commit(publication: FilePublication<Staging>): Promise<void>;
  /** Null if there is no such file. Any other fault is an error. */
  open(path: string[], signal: AbortSignal): Promise<OpenFile | null>;
  /** Removes the file if it is still this version. */
  remove(file: FileVersion): Promise<void>;
  listStaging(): Promise<StagingKey[]>;
  discard(key: StagingKey): Promise<void>;
}

export interface OpenFile extends StoredFile {
  close?(): Promise<void>;
}

export interface FileVersion {
  path: string[];
  version: string;
}

/** The files of one output. */
export interface FileLocation {
  paths: string[][];
  format: FormatName;
}

interface FileOutput {
  path: string[];
  format: FormatName;
  staging: StagingKey;
  replaces: boolean;
  /** The files of the last full load that this one does not overwrite. */
  outdated: string[][];
}

export interface FilePublication<Staging> {
  path: string[];
  format: FormatName;
  staging: Staging;
  /** The version of the file that this one replaces. */
  replaced: string | null;
  outdated: FileVersion[];
}

/** The same rows, or null if there are none. */
async function unlessEmpty({ columns, batches }: Rows): Promise<Rows | null> {
  const rest = batches[Symbol.asyncIterator]();
  const first = await rest.next();
  if (first.done) return null;
  async function* all(): AsyncIterable<Batch> {
    yield first.value;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { columns, batches: all() };
}

export class FileSink<Staging> implements Sink<FileOutput, Staging, FilePublication<Staging>> {
  constructor(private readonly store: FileStore<Staging>) {}

  plan(request: OutputRequest): FileOutput {
    if (request.target.table && !request.target.fileName) {
      throw new Error(
        "SinkObjectSettings names a table, but the sink holds files. Set fileName, or use a database as the sink.",
      );
    }
    const { path, format } = nameFile(request, this.store.needsContainer);
    const earlier = (request.earlier as FileLocation | undefined)?.paths ?? [];
    const outdated = earlier.filter((other) => other.join("/") !== path.join("/"));
    return { path, format, staging: request.staging, replaces: !request.delta, outdated };
  }

  async stage(output: FileOutput, rows: Rows, signal: AbortSignal): Promise<Staged<Staging> | null> {
    // An empty full load is still written: it must replace the rows of the last one.
    const content = output.replaces ? rows : await unlessEmpty(rows);
    if (!content) return null;
    const encoded = encodeFile(await loadEncoder(output.format), content);
    let bytes = 0;
    async function* counted(): AsyncIterable<Uint8Array> {
      for await (const chunk of encoded) {
        bytes += chunk.length;
        yield chunk;
      }
    }
    const part = await this.store.write(output.path, output.staging, counted(), signal);
    return { part, bytes };
  }

  async prepare(planned: FileOutput, staging: Staging): Promise<Prepared<FilePublication<Staging>>> {
    const { path, format, replaces } = planned;
    const output = this.store.locate(path);
    const replaced = await this.store.version(path);
    if (replaced !== null && !replaces) {
      throw new Error(`${output} exists, and a delta never overwrites. Move it, or give this row its own fileName.`);
    }
    const outdated: FileVersion[] = [];
    for (const other of planned.outdated) {
      const version = await this.store.version(other);
      if (version !== null) outdated.push({ path: other, version });
    }
    const location: FileLocation = { paths: [path], format };
    return { publication: { path, format, staging, replaced, outdated }, output, location, repeatable: replaces };
  }

  async publish(publication: FilePublication<Staging>): Promise<void> {
    await this.store.commit(publication);
    for (const file of publication.outdated) await this.store.remove(file);
  }

  readBack(request: ReadBackRequest): Promise<ReadBack> {
    return readBackFiles(this.store, request);
  }

  listStaging(): Promise<StagingKey[]> {
    return this.store.listStaging();
  }

  discard(staging: StagingKey): Promise<void> {
    return this.store.discard(staging);
  }

  async close(): Promise<void> {}
}

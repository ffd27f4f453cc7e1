import { ENGINES, postgres, sqlite, sqlserver } from "../support/engines";
import { blobLake, folderLake } from "../support/lakes";
import { createSite } from "../support/site";
import { readCsv, readParquet } from "./files";
import { readTable } from "./tables";

export const parquet = { name: "Parquet", extension: "parquet", read: readParquet, available: true };
export const csv = { name: "CSV", extension: "csv", read: readCsv, available: true };
export const SINKS = [parquet, csv, ...ENGINES];

export const keepsMicroseconds = (sink) => sink === parquet || sink === postgres;

/** SQL Server if it is at either end, for `unlessBabelfish`. */
export const sqlServerIn = (...ends) => ends.find((end) => end === sqlserver);

/** Declares tests for a source and a sink. Without their servers they are reported as skipped. */
export function describePair(source, sink, declare) {
  const needs = new Set([source, sink].filter((end) => !end.available).map((end) => end.needs));
  const title = `${source.name} to ${sink.name}`;
  if (needs.size === 0) describe(title, () => declare(source, sink));
  else describe.skip(`${title} (needs ${[...needs].join(" and ")})`, () => declare(source, sink));
}

/** A site that copies from the database `from` to a sink. The control table is in SQLite, which needs no sign-in. */
export async function createRoute(source, sink, pipeline) {
  const sinkEngine = sink.extension ? undefined : sink;
  // Each format goes to a folder from one source, and to Blob Storage from another.
  const lake = (source === sqlite) === (sink === csv) ? folderLake : blobLake;
  const site = await createSite(sqlite, { sinkEngine, lake });
  const from = source === sinkEngine ? site.dw : await source.create();
  site.configure({ connections: { erp: from.settings }, pipeline: { maxConcurrentCopies: 1, ...pipeline } });
  const fileOf = (table) => `${table}.${sink.extension}`;
  return {
    site,
    from,
    add: (table, cells) =>
      site.addObject(table, {
        SourceObjectSettings: { schema: from.schema, table },
        ...(sinkEngine ? site.intoTable(`${table}_copy`) : { SinkObjectSettings: site.file(fileOf(table)) }),
        ...cells,
      }),
    /** Runs the trigger. Gives each object's error, or else its number of rows, in order of Id. */
    async run() {
      const { objects } = await site.run();
      return objects.sort((a, b) => a.id - b.id).map((object) => object.error ?? object.rows);
    },
    read: async (table) =>
      sinkEngine ? readTable(site.dw, `${table}_copy`) : sink.read(await site.lake.download(fileOf(table))),
  };
}

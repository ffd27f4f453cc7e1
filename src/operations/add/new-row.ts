import type { CatalogueTable } from "../../connectors/discovery/catalogue";
import type { CatalogueColumn, NewRow } from "../../connectors/discovery/discovery";
import type { ColumnType } from "../../model/columns";
import type { Destination } from "./destinations";
import type { Proposal } from "./proposal";
import type { Route } from "./route";

// ADF's pipelines fail on a key that is absent, so each one that they read is written, as its wizard does.

function copySource({ partitionBy }: Proposal): object {
  return {
    isolationLevel: null,
    sqlReaderQuery: null,
    partitionOption: partitionBy ? "DynamicRange" : "None",
    partitionColumnName: partitionBy ?? null,
    partitionLowerBound: null,
    partitionUpperBound: null,
    partitionNames: null,
  };
}

const ADF_TYPES: Partial<Record<ColumnType["kind"], string>> = {
  date: "DateTime",
  datetime: "DateTime",
  instant: "DateTimeOffset",
  decimal: "Decimal",
  float: "Double",
  binary: "Byte[]",
};

function adfType(type: ColumnType): string {
  return type.kind === "integer" ? `Int${Math.max(type.bits, 16)}` : (ADF_TYPES[type.kind] ?? "String");
}

/** With none, the first load takes every row, even one dated in the year 1. ADF needs one for an integer. */
function startValue(type: ColumnType): string | null {
  if (type.kind !== "integer") return null;
  return String(type.bits === 64 ? -(2n ** 63n) : -(2n ** BigInt(type.bits - 1)) - 1n);
}

function loading([column, ...others]: CatalogueColumn[]): object {
  if (!column?.type) return { dataLoadingBehavior: "FullLoad" };
  const { name, type } = column;
  // Rows that come after a load may share its highest value.
  const isCoarse = type.kind === "date" || ("digits" in type && type.digits === 0);
  const own = {
    ...(isCoarse && { deduplicate: true }),
    ...(others.length > 0 && { watermarkColumns: others.map((other) => other.name) }),
  };
  return {
    dataLoadingBehavior: "DeltaLoad",
    watermarkColumnName: name,
    watermarkColumnType: adfType(type),
    watermarkColumnStartValue: startValue(type),
    ...(Object.keys(own).length > 0 && { tidemark: own }),
  };
}

function translator({ columns }: CatalogueTable): object | null {
  if (columns.every(({ type }) => type)) return null;
  const mappings = columns.filter(({ type }) => type).map(({ name }) => ({ source: { name }, sink: { name } }));
  return { type: "TabularTranslator", mappings };
}

function copySink({ watermark, key }: Proposal, emptying: string): object {
  const upserts = watermark.length > 0 && key.length > 0;
  return {
    tableOption: "autoCreate",
    preCopyScript: watermark.length === 0 ? emptying : null,
    writeBehavior: upserts ? "upsert" : "insert",
    upsertSettings: upserts ? { useTempDB: true, keys: key } : null,
    sqlWriterUseTableLock: false,
    disableMetricsCollection: false,
  };
}

/** A control-table row as ADF's wizard would write it. */
export function newRow(route: Route, table: CatalogueTable, proposal: Proposal, destination: Destination): NewRow {
  const { pipeline, cells, triggers } = route;
  return {
    SourceObjectSettings: table.name,
    SourceConnectionSettingsName: cells.source,
    CopySourceSettings: copySource(proposal),
    SinkObjectSettings: destination.settings,
    SinkConnectionSettingsName: cells.sink,
    CopySinkSettings: destination.emptying === undefined ? null : copySink(proposal, destination.emptying),
    CopyActivitySettings: { translator: translator(table) },
    TopLevelPipelineName: pipeline.name,
    TriggerName: [...new Set(["Sandbox", "Manual", ...triggers])],
    DataLoadingBehaviorSettings: loading(proposal.watermark),
    TaskId: 0,
    CopyEnabled: 1,
  };
}

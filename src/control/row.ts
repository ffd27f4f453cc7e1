/** The columns of ADF's control table that hold text. */
export const TEXT_COLUMNS = [
  "SourceObjectSettings",
  "SourceConnectionSettingsName",
  "CopySourceSettings",
  "SinkObjectSettings",
  "SinkConnectionSettingsName",
  "CopySinkSettings",
  "CopyActivitySettings",
  "TopLevelPipelineName",
  "TriggerName",
  "DataLoadingBehaviorSettings",
] as const;
export type TextColumn = (typeof TEXT_COLUMNS)[number];

export type ControlRow = { Id: number } & Record<TextColumn, string | null>;

/** As much of a row as choosing and naming it takes. */
export interface RowSummary
  extends Pick<ControlRow, "Id" | "TopLevelPipelineName" | "TriggerName" | "SourceObjectSettings"> {
  TaskId: number | null;
  CopyEnabled: unknown;
}

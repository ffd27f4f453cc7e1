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

export const SUMMARY_COLUMNS = [
  "TopLevelPipelineName",
  "TriggerName",
  "SourceObjectSettings",
  "SourceConnectionSettingsName",
  "CopySourceSettings",
] as const;

/** As much of a row as choosing it, naming it and giving it lanes takes. */
export interface RowSummary extends Pick<ControlRow, "Id" | (typeof SUMMARY_COLUMNS)[number]> {
  TaskId: number | null;
  CopyEnabled: unknown;
}

import { Settings } from "./settings";

export const START_KEY = "watermarkColumnStartValue";

export interface StoredWatermark {
  column: string;
  /** As the control table spells it; null before the first load. */
  start: string | null;
}

export interface WatermarkMove extends StoredWatermark {
  to: string;
}

export function storedWatermark(loading: Settings): StoredWatermark {
  const column = loading.text("watermarkColumnName");
  if (column === undefined) throw loading.problem("watermarkColumnName", "is missing. A DeltaLoad needs it");
  return { column, start: loading.text(START_KEY) ?? null };
}

/** The cell with the watermark moved. Undefined if a person has changed it since the copy began: their edit wins. */
export function withWatermarkMoved(cell: string | null, move: WatermarkMove): string | undefined {
  try {
    const loading = Settings.of({ DataLoadingBehaviorSettings: cell }, "DataLoadingBehaviorSettings");
    const { column, start } = storedWatermark(loading);
    return column === move.column && start === move.start ? loading.with(START_KEY, move.to) : undefined;
  } catch {
    return undefined;
  }
}

import { sameName } from "../model/names";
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

export function loadingSettings(cell: string | null): Settings {
  return Settings.of({ DataLoadingBehaviorSettings: cell }, "DataLoadingBehaviorSettings");
}

export function storedWatermark(loading: Settings): StoredWatermark {
  const column = loading.text("watermarkColumnName");
  if (column === undefined) throw loading.problem("watermarkColumnName", "is missing. A DeltaLoad needs it");
  return { column, start: loading.text(START_KEY) ?? null };
}

/** The cell with the watermark moved. Undefined if a person has changed it since the copy began: their edit wins. */
export function withWatermarkMoved(cell: string | null, move: WatermarkMove): string | undefined {
  try {
    const loading = loadingSettings(cell);
    const { column, start } = storedWatermark(loading);
    return column === move.column && start === move.start ? loading.with(START_KEY, move.to) : undefined;
  } catch {
    return undefined;
  }
}

/** False for a cell that cannot be read, since its copy is what says why. */
export function isFullLoad(cell: string | null): boolean {
  try {
    return sameName(loadingSettings(cell).text("dataLoadingBehavior")?.trim() ?? "", "FullLoad");
  } catch {
    return false;
  }
}

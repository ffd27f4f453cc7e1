import type { Pipeline } from "../config/config";
import { filledName } from "../config/templates";

export const NAME_COLUMNS = { source: "SourceConnectionSettingsName", sink: "SinkConnectionSettingsName" } as const;

/** The connection of a row that has this in its name column. Under a template, that names a row of the connection table. */
export function connectionOf(pipeline: Pipeline, role: "source" | "sink", cell: string | null): string | undefined {
  if (role === "sink" && pipeline.shadow) return pipeline.sink;
  const [name, template] = [cell?.trim(), pipeline[`${role}Template`]];
  if (!name) return pipeline[role];
  return template === undefined ? name : filledName(template, name);
}

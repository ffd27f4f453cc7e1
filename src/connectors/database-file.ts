import path from "node:path";
import type { ConnectionSettings } from "./registry";

/** The file that holds the connection's database, if it is of that kind. An empty file is an empty database. */
export function databaseFile(settings: ConnectionSettings | undefined, configFile: string): string | undefined {
  return settings?.type === "sqlite" ? path.resolve(path.dirname(configFile), settings.path) : undefined;
}

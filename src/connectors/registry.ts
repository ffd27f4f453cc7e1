import { z } from "zod";
import { didYouMean } from "../model/suggestions";
import { blob, blobSettings } from "./blob";
import type { Connector, Role } from "./connector";
import { folder, folderSettings } from "./folder";
import { postgres, postgresSettings } from "./postgres";
import { sqlite, sqliteSettings } from "./sqlite";
import { sqlserver, sqlserverSettings } from "./sqlserver";

export const connectionSettings = z.discriminatedUnion("type", [
  sqlserverSettings,
  postgresSettings,
  sqliteSettings,
  blobSettings,
  folderSettings,
]);
export type ConnectionSettings = z.infer<typeof connectionSettings>;

const CONNECTORS: Record<ConnectionSettings["type"], Connector<ConnectionSettings>> = {
  sqlserver,
  postgres,
  sqlite,
  blob,
  folder,
};

export function connectorFor(settings: ConnectionSettings): Connector<ConnectionSettings> {
  return CONNECTORS[settings.type];
}

/** Why the connection of this name cannot play the role, if it cannot. */
export function roleProblem(all: Map<string, ConnectionSettings>, name: string, role: Role): string | undefined {
  const able = [...all].filter(([, settings]) => connectorFor(settings)[role]).map(([name]) => name);
  if (able.includes(name)) return undefined;
  const type = all.get(name)?.type;
  const fault = type
    ? `"${name}" is a ${type} connection, which cannot ${role === "scripts" ? "run SQL" : `be a ${role}`}`
    : `no connection is named "${name}"`;
  return `${fault}.${type ? "" : didYouMean(name, able)} ${able.length > 0 ? `Use one of: ${able.join(", ")}` : "Add one under connections"}`;
}

import { connectionSettings } from "./registry";

/** A connection as tidemark.yaml is to have it. */
export interface Drafted {
  settings: Record<string, string>;
  /** The value of the variable that the settings name, if they do. Empty if it is yet to be given. */
  secret?: string;
}

const SQL_SERVER_STRING = /(^|;)\s*(server|data source|addr|address|network address)\s*=/i;
const STORAGE_STRING = /(^|;)\s*(AccountName|BlobEndpoint|UseDevelopmentStorage)=/i;
const SQLITE_FILE = /\.(db|db3|sqlite3?)$/i;
const TYPED = /^(sqlserver|postgres|blob|sqlite|folder)(?::(?!\/\/)(.*))?$/is;
const VARIABLE = /^\$\{[\w.:-]+\}$/;

/** What a project has until its owner chooses otherwise. The sample's script is in this engine's SQL. */
export const FIRST_CONNECTIONS = { control: "tidemark.db", source: "sample.db", sink: "./lake" };

function typeOf(text: string): string | undefined {
  if (/^postgres(ql)?:\/\//.test(text)) return "postgres";
  if (STORAGE_STRING.test(text) || /^https?:\/\//i.test(text)) return "blob";
  if (SQL_SERVER_STRING.test(text)) return "sqlserver";
  // What is left of a mistyped connection string must not become a folder's name, password and all.
  if (/:\/\/|[;=]|:.*@/.test(text) || text === "") return undefined;
  return SQLITE_FILE.test(text) ? "sqlite" : "folder";
}

/**
 * Reads a connection as it is typed on a command line; undefined if it is none. A string that could hold a secret
 * goes to `variable`, and `place` respells a path.
 */
export function draftConnection(typed: string, variable: string, place: (path: string) => string): Drafted | undefined {
  const [, named, rest = ""] = TYPED.exec(typed.trim()) ?? [];
  const text = named ? rest.trim() : typed.trim();
  const type = named?.toLowerCase() ?? typeOf(text);
  if (type === undefined) return undefined;
  if (type === "sqlite" || type === "folder") return text ? { settings: { type, path: place(text) } } : undefined;
  if (VARIABLE.test(text)) return { settings: { type, connectionString: text } };
  const key = type === "blob" && /^https?:/i.test(text) ? "url" : "connectionString";
  if (key === "url" && !/[?@]/.test(text)) return { settings: { type, url: text } };
  return { settings: { type, [key]: `\${${variable}}` }, secret: text };
}

export const CONNECTION_TYPES = connectionSettings.options.map(({ shape }) => shape.type.value);

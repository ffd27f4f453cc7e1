import { z } from "zod";
import type { Connector } from "../connector";
import { maxConcurrentCopies, password, timeZone } from "../sql/settings";
import { stagingSchema } from "../tables/settings";
import { sqlServerSyntax } from "./syntax";

export const ENTRA_SIGN_IN = /(^|;)\s*authentication\s*=\s*["']?active ?directory ?(default|managed ?identity|msi)/i;
// The driver would take other forms for a SQL login, or sign in as someone else than the string names.
const ANY_ENTRA_SIGN_IN = /(^|;)\s*authentication\s*=\s*["']?active ?directory/i;
const NAMES_A_USER = /(^|;)\s*(user id|uid|user)\s*=/i;

export const sqlserverSettings = z
  .strictObject({
    type: z.literal("sqlserver"),
    connectionString: z
      .string()
      .regex(/(^|;)\s*(server|data source|addr|address|network address)\s*=/i, {
        error: "must name a server, as in Server=host;Database=name;User Id=login;Password=…",
      })
      .refine((text) => !ANY_ENTRA_SIGN_IN.test(text) || (ENTRA_SIGN_IN.test(text) && !NAMES_A_USER.test(text)), {
        error:
          "must sign in to Entra ID with Authentication=Active Directory Default and no User Id. " +
          "Choose the identity with AZURE_CLIENT_ID, and for a service principal AZURE_TENANT_ID and AZURE_CLIENT_SECRET",
      })
      .optional(),
    server: z.string().min(1).optional(),
    database: z.string().min(1).optional(),
    password,
    stagingSchema,
    timeZone,
    maxConcurrentCopies,
  })
  .refine(({ connectionString, server, database }) => (connectionString ? !server && !database : server && database), {
    error: "needs either connectionString, or server and database to sign in with Entra ID",
  });
export type SqlServerSettings = z.infer<typeof sqlserverSettings>;

export const sqlserver: Connector<SqlServerSettings> = {
  source: async (settings, { credential }) => (await import("./reader")).sqlServerSource(settings, credential),
  sink: async (settings, { credential }) => (await import("./writer")).sqlServerSink(settings, credential),
  scripts: async (settings, { credential }) => (await import("./scripts")).sqlServerScripts(settings, credential),
  syntax: sqlServerSyntax,
  control: async (settings, { credential }) => (await import("./database")).sqlServerDatabase(settings, credential),
};

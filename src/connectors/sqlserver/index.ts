import { z } from "zod";
import type { Connector } from "../connector";
import { stagingSchema } from "../tables/settings";

export const sqlserverSettings = z
  .strictObject({
    type: z.literal("sqlserver"),
    connectionString: z
      .string()
      .regex(/(^|;)\s*(server|data source|addr|address|network address)\s*=/i, {
        error: "must name a server, as in Server=host;Database=name;User Id=login;Password=…",
      })
      .optional(),
    server: z.string().min(1).optional(),
    database: z.string().min(1).optional(),
    stagingSchema,
  })
  .refine(({ connectionString, server, database }) => (connectionString ? !server && !database : server && database), {
    error: "needs either connectionString, or server and database to sign in with Entra ID",
  });
export type SqlServerSettings = z.infer<typeof sqlserverSettings>;

export const sqlserver: Connector<SqlServerSettings> = {
  source: async (settings, { credential }) => (await import("./reader")).sqlServerSource(settings, credential),
  sink: async (settings, { credential }) => (await import("./writer")).sqlServerSink(settings, credential),
  control: async (settings, { credential }) => (await import("./database")).sqlServerDatabase(settings, credential),
};

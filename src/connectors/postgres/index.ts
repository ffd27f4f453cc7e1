import { z } from "zod";
import type { Connector } from "../connector";
import { maxConcurrentCopies, password, timeZone } from "../sql/settings";
import { stagingSchema } from "../tables/settings";
import { postgresSyntax } from "./syntax";

export const postgresSettings = z.strictObject({
  type: z.literal("postgres"),
  connectionString: z.string().regex(/^postgres(ql)?:\/\//, {
    error: "must be a URL, as in postgres://login:password@host:5432/database?sslmode=verify-full",
  }),
  password,
  stagingSchema,
  timeZone,
  maxConcurrentCopies,
});
export type PostgresSettings = z.infer<typeof postgresSettings>;

export const postgres: Connector<PostgresSettings> = {
  source: async (settings) => (await import("./reader")).postgresSource(settings),
  sink: async (settings) => (await import("./writer")).postgresSink(settings),
  scripts: async (settings, { leaseSeconds }) => (await import("./scripts")).postgresScripts(settings, leaseSeconds),
  syntax: postgresSyntax,
  control: async (settings, { leaseSeconds }) => (await import("./database")).postgresDatabase(settings, leaseSeconds),
};

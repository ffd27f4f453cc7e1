import { z } from "zod";

/** Where a database sink keeps its staging tables and receipts. A schema named as the login would capture its new tables. */
export const stagingSchema = z.string().min(1).max(63).default("tidemark_staging");

import { z } from "zod";

/** Where a database sink keeps its staging tables and receipts. */
export const stagingSchema = z.string().min(1).max(63).default("tidemark");

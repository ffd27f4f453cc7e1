import { z } from "zod";
import { isZone, NOT_A_ZONE } from "../../model/zones";

/** The zone of a source's date-time columns that have none. */
export const timeZone = z.string().trim().refine(isZone, { error: NOT_A_ZONE }).optional();

import { z } from "zod";
import type { Connector } from "../connector";

export const blobSettings = z
  .strictObject({
    type: z.literal("blob"),
    url: z
      .url({ protocol: /^https?$/, error: "must be a URL such as https://ACCOUNT.blob.core.windows.net" })
      .optional(),
    connectionString: z
      .string()
      .regex(/(AccountName|BlobEndpoint|UseDevelopmentStorage)=/, {
        error: "must be a storage connection string, with AccountName or BlobEndpoint",
      })
      .optional(),
  })
  .refine(({ url, connectionString }) => (url === undefined) !== (connectionString === undefined), {
    error: "needs either url, to sign in with Entra ID, or connectionString",
  });
export type BlobSettings = z.infer<typeof blobSettings>;

export const blob: Connector<BlobSettings> = {
  sink: async (settings, { credential }) => (await import("./store")).blobSink(settings, credential),
};

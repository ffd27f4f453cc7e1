import type { TokenCredential } from "@azure/identity";
import { BlobServiceClient, type StoragePipelineOptions } from "@azure/storage-blob";
import { codeOf, messageOf, TransientError } from "../../model/errors";
import type { BlobSettings } from "./index";

/** The client repeats single requests; after that the whole copy is repeated. */
const OPTIONS: StoragePipelineOptions = { retryOptions: { maxTries: 3, retryDelayInMs: 500 } };
const TRANSIENT_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const TRANSIENT_CODES = new Set(["ECONNRESET", "ECONNREFUSED", "ETIMEDOUT", "EPIPE", "EAI_AGAIN"]);

export function connect({ url, connectionString = "" }: BlobSettings, credential: TokenCredential): BlobServiceClient {
  if (url === undefined) return BlobServiceClient.fromConnectionString(connectionString, OPTIONS);
  // An ADLS Gen2 account serves the same files at its blob endpoint.
  const endpoint = new URL(url.replace(".dfs.core.", ".blob.core."));
  return new BlobServiceClient(endpoint.href, endpoint.searchParams.has("sig") ? undefined : credential, OPTIONS);
}

export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number }).statusCode;
}

export function rethrow(error: unknown): never {
  const status = statusOf(error) ?? 0;
  const code = codeOf(error) ?? "";
  const remedy = status === 403 ? " Check the key, or give the identity the role Storage Blob Data Contributor." : "";
  const message = `Blob Storage: ${messageOf(error).split("\n")[0]}${status ? ` (${`${status} ${code}`.trim()})` : ""}${remedy}`;
  throw TRANSIENT_STATUSES.has(status) || TRANSIENT_CODES.has(code) ? new TransientError(message) : new Error(message);
}

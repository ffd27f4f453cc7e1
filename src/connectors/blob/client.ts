import type { TokenCredential } from "@azure/identity";
import { BlobServiceClient, type StoragePipelineOptions } from "@azure/storage-blob";
import { codeOf, messageOf, TransientError } from "../../model/errors";
import type { BlobSettings } from "./index";

/** The client repeats single requests; after that the whole copy is repeated. */
const OPTIONS: StoragePipelineOptions = { retryOptions: { maxTries: 3, retryDelayInMs: 500 } };
const TRANSIENT_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const TRANSIENT_CODES = new Set(["ECONNRESET", "ECONNREFUSED", "ETIMEDOUT", "EPIPE", "EAI_AGAIN"]);

/** Azure's other clients assume these, and this one does not. Where a key comes twice, the first counts. */
const DEFAULTS = ";DefaultEndpointsProtocol=https;EndpointSuffix=core.windows.net";

/** Otherwise a failed sign-in would read as a fault of the storage account. */
function namingFailures(credential: TokenCredential): TokenCredential {
  return {
    getToken: (scopes, options) =>
      credential.getToken(scopes, options).catch((error) => {
        const message = `Entra ID gave no token: ${messageOf(error).replace(/\s+/g, " ")}`;
        throw Object.assign(new Error(message), { code: codeOf(error) });
      }),
  };
}

export function connect({ url, connectionString = "" }: BlobSettings, credential: TokenCredential): BlobServiceClient {
  if (url === undefined) return BlobServiceClient.fromConnectionString(connectionString + DEFAULTS, OPTIONS);
  // An ADLS Gen2 account serves the same files at its blob endpoint.
  const endpoint = new URL(url.replace(".dfs.core.", ".blob.core."));
  return new BlobServiceClient(
    endpoint.href,
    endpoint.searchParams.has("sig") ? undefined : namingFailures(credential),
    OPTIONS,
  );
}

export function statusOf(error: unknown): number | undefined {
  return (error as { statusCode?: number }).statusCode;
}

function remedyFor(status: number, code: string): string {
  if (status === 401 || status === 403)
    return " Check the key or the SAS, or give the identity the role Storage Blob Data Contributor.";
  if (code === "InvalidResourceName" || code === "OutOfRangeInput")
    return " A container's name is 3 to 63 lower-case letters, digits and hyphens: check SinkObjectSettings.";
  return TRANSIENT_CODES.has(code) || code === "ENOTFOUND" ? " Check the account's address, and the network." : "";
}

export function rethrow(error: unknown): never {
  const status = statusOf(error) ?? 0;
  const code = codeOf(error) ?? "";
  const cause = messageOf(error).replace(/\.?(\n.*)?$/s, "");
  const message = `Blob Storage: ${cause}${status ? ` (${`${status} ${code}`.trim()})` : ""}.${remedyFor(status, code)}`;
  throw TRANSIENT_STATUSES.has(status) || TRANSIENT_CODES.has(code) ? new TransientError(message) : new Error(message);
}

import { randomUUID } from "node:crypto";
import type { BlobServiceClient } from "@azure/storage-blob";
import type { Listing } from "../files/file-sink";
import { rethrow, statusOf } from "./client";

const ANY_CONTAINER = "tidemark";

/** Asks to change a blob that does not exist. The service looks at the rights first, so 404 means that writing is allowed. */
export async function probeBlobs(service: BlobServiceClient, [container, ...folder]: string[]): Promise<void> {
  const blob = service
    .getContainerClient(container ?? ANY_CONTAINER)
    .getBlobClient([...folder, randomUUID()].join("/"));
  // A login may have rights in its own containers only. Any answer then shows that the account is there.
  const isAnswer = (status = 0): boolean => status === 404 || (container === undefined && status === 403);
  await blob.setMetadata({}).catch((error) => isAnswer(statusOf(error)) || rethrow(error));
}

/** One page of names. A login that may write need not be allowed to list. */
export async function listBlobs(
  service: BlobServiceClient,
  [container = "", ...folder]: string[],
  start: string,
): Promise<Listing> {
  const above = folder.map((name) => `${name}/`).join("");
  try {
    const pages = service
      .getContainerClient(container)
      .listBlobsByHierarchy("/", { prefix: above + start })
      .byPage();
    const { segment, continuationToken } = (await pages.next()).value;
    const names = segment.blobItems.map(({ name }: { name: string }) => name.slice(above.length));
    return { names, isPartial: Boolean(continuationToken) };
  } catch (error) {
    return [403, 404].includes(statusOf(error) ?? 0) ? { names: [] } : rethrow(error);
  }
}

const { once } = require("node:events");
const net = require("node:net");
const { pipeline } = require("node:stream/promises");
const { setTimeout } = require("node:timers/promises");
const { BlobServiceClient } = require("@azure/storage-blob");
const { startAzurite } = require("../../test/support/azurite");
const { CONTAINER } = require("./site");

/** A timer that fires late is made up for. */
const TIMER_SLACK_MS = 5;

/** Passes on so many bytes a second, over all the streams that it is used in. */
function throttle(bytesPerSecond) {
  let freeAt = 0;
  return async function* (chunks) {
    for await (const chunk of chunks) {
      freeAt = Math.max(freeAt, performance.now() - TIMER_SLACK_MS) + (chunk.length / bytesPerSecond) * 1_000;
      await setTimeout(Math.max(0, freeAt - performance.now()));
      yield chunk;
    }
  };
}

/** Blob Storage at the end of a thin line: Azurite behind a proxy that limits uploads. */
async function startSlowLake(bench, bytesPerSecond) {
  const azurite = await startAzurite();
  bench.afterwards(azurite.stop);
  const { host, hostname, port } = new URL(azurite.blobUrl);
  const slowly = throttle(bytesPerSecond);
  const proxy = net.createServer((client) => {
    const server = net.connect(Number(port), hostname);
    // A connection that breaks is for the client to notice.
    Promise.allSettled([pipeline(client, slowly, server), pipeline(server, client)]);
  });
  await once(proxy.listen(0, hostname), "listening");
  bench.afterwards(() => proxy.close());

  const container = BlobServiceClient.fromConnectionString(azurite.connectionString).getContainerClient(CONTAINER);
  const connectionString = azurite.connectionString.replace(`${host}/`, `${hostname}:${proxy.address().port}/`);
  return {
    connection: { type: "blob", connectionString },
    download: (name, file) => container.getBlobClient(name).downloadToFile(file),
  };
}

module.exports = { startSlowLake };

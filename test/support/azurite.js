const { spawn } = require("node:child_process");
const { tmpdir } = require("node:os");
const { createInterface } = require("node:readline");

// Azurite's published development account.
const ACCOUNT = "devstoreaccount1";
const KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";

/** Starts Azurite's blob, queue and table services in memory, on free loopback ports. */
async function startAzurite(extraArguments = []) {
  const ports = await Promise.all([freePort(), freePort(), freePort()]);
  const services = ["blob", "queue", "table"];
  const child = spawn(
    process.execPath,
    [
      require.resolve("azurite/dist/src/azurite.js"),
      ...["--inMemoryPersistence", "--silent", "--skipApiVersionCheck", "--disableTelemetry"],
      ...services.flatMap((service, index) => [`--${service}Host`, "127.0.0.1", `--${service}Port`, `${ports[index]}`]),
      ...extraArguments,
    ],
    { cwd: tmpdir(), stdio: ["ignore", "pipe", "inherit"] },
  );
  const urls = [];
  for await (const line of createInterface({ input: child.stdout })) {
    const [, url] = /successfully listening at (\S+)/.exec(line) ?? [];
    if (url && urls.push(`${url}/${ACCOUNT}`) === services.length) break;
  }
  if (urls.length < services.length) throw new Error("Azurite did not start.");
  child.stdout.resume();
  const [blob, queue, table] = urls;
  const protocol = blob.split(":")[0];
  return {
    blobUrl: blob,
    connectionString: `DefaultEndpointsProtocol=${protocol};AccountName=${ACCOUNT};AccountKey=${KEY};BlobEndpoint=${blob};QueueEndpoint=${queue};TableEndpoint=${table}`,
    stop: () => child.kill("SIGKILL"),
  };
}

function freePort() {
  return new Promise((resolve) => {
    const server = require("node:net").createServer();
    server.listen(0, "127.0.0.1", () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
}

module.exports = { startAzurite, freePort };

const { spawn } = require("node:child_process");
const { createHmac } = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout } = require("node:timers/promises");
const { main } = require("../../package.json");
const { freePort, startAzurite } = require("../../test/support/azurite");

const ROOT = path.join(__dirname, "../..");
const HUB = "bench";
const POLL_MS = 250;
const PATIENCE_MS = 20 * 60_000;

/** The app with its own host.json on the real Durable runtime, over an Azurite of its own. */
class FunctionsApp {
  constructor(bench, site) {
    Object.assign(this, { bench, site, log: path.join(site.folder, "host.log") });
  }

  async start() {
    const { folder, configFile } = this.site;
    const write = (name, content) => fs.writeFileSync(path.join(folder, name), content);
    write("host.json", fs.readFileSync(path.join(ROOT, "host.json")));
    write("package.json", '{ "main": "index.js" }');
    write("index.js", `require(${JSON.stringify(path.join(ROOT, main))});`);

    this.azurite = await startAzurite();
    const port = await freePort();
    this.origin = `http://127.0.0.1:${port}`;
    const durableTask = "AzureFunctionsJobHost__extensions__durableTask__";
    const env = {
      ...process.env,
      APPLICATIONINSIGHTS_CONNECTION_STRING: undefined,
      APPINSIGHTS_INSTRUMENTATIONKEY: undefined,
      FUNCTIONS_CORE_TOOLS_TELEMETRY_OPTOUT: "1",
      FUNCTIONS_WORKER_RUNTIME: "node",
      AzureWebJobsStorage: this.azurite.connectionString,
      TIDEMARK_CONFIG: configFile,
      [`${durableTask}hubName`]: HUB,
      // Waiting on idle queues would pad the short run, and so flatter the long one.
      [`${durableTask}storageProvider__maxQueuePollingInterval`]: "00:00:00.2",
    };
    const log = fs.openSync(this.log, "w");
    const options = { cwd: folder, env, stdio: ["ignore", log, log], detached: true };
    this.host = spawn(process.env.TEST_FUNCTIONS_HOST, ["start", "--port", `${port}`], options);
    fs.closeSync(log);
    await once(this.host, "spawn");
    await this.#until(async () => (await this.#ask("/admin/host/status").catch(() => {}))?.state === "Running");
  }

  stop() {
    // Its whole group, which holds the worker.
    if (this.host?.pid && this.#isRunning()) process.kill(-this.host.pid, "SIGKILL");
    this.azurite?.stop();
    this.host = undefined;
  }

  /** Starts a run, and waits until its orchestration has completed. */
  async run(body) {
    const { id } = await this.#ask("/api/runs", { method: "POST", body: JSON.stringify(body) });
    await this.#until(async () => {
      const { runtimeStatus, output } = await this.#ask(`/runtime/webhooks/durabletask/instances/${id}`);
      if (runtimeStatus === "Failed") throw new Error(`the orchestration failed: ${output}`);
      return runtimeStatus === "Completed";
    });
  }

  /**
   * The most events that any history has had. The runtime's API merges events, so this reads its table, where each
   * has a row named by its number. `continueAsNew` only writes over those rows, so earlier generations show too.
   */
  async longestHistory() {
    const storage = Object.fromEntries(this.azurite.connectionString.split(";").map((pair) => pair.split(/=(.*)/)));
    const url = new URL(`${storage.TableEndpoint}/${HUB}History()?$select=RowKey`);
    let longest = 0;
    for (;;) {
      const date = new Date().toUTCString();
      const signature = createHmac("sha256", Buffer.from(storage.AccountKey, "base64"))
        .update(`${date}\n/${storage.AccountName}${url.pathname}`)
        .digest("base64");
      const authorization = `SharedKeyLite ${storage.AccountName}:${signature}`;
      const reply = await fetch(url, {
        headers: { authorization, "x-ms-date": date, accept: "application/json;odata=nometadata" },
      });
      if (!reply.ok) throw new Error(`the history table answered ${reply.status}`);
      const events = (await reply.json()).value.filter(({ RowKey }) => RowKey !== "sentinel");
      longest = Math.max(longest, ...events.map(({ RowKey }) => Number.parseInt(RowKey, 16) + 1));
      if (!reply.headers.has("x-ms-continuation-NextPartitionKey")) return longest;
      for (const key of ["NextPartitionKey", "NextRowKey"])
        url.searchParams.set(key, reply.headers.get(`x-ms-continuation-${key}`));
    }
  }

  #isRunning() {
    return this.host.exitCode === null && this.host.signalCode === null;
  }

  async #ask(route, request) {
    const headers = { "content-type": "application/json", connection: "close" };
    const reply = await fetch(this.origin + route, { headers, ...request });
    if (!reply.ok) throw new Error(`${route} answered ${reply.status}: ${await reply.text()}`);
    return reply.json();
  }

  async #until(isDone) {
    for (const deadline = Date.now() + PATIENCE_MS; !(await isDone()); ) {
      if (!this.#isRunning() || Date.now() > deadline) {
        throw new Error(
          `the host has stopped or hangs. Its log ends:\n${fs.readFileSync(this.log, "utf8").slice(-2_000)}`,
        );
      }
      await setTimeout(POLL_MS, undefined, { signal: this.bench.signal });
    }
  }
}

module.exports = { FunctionsApp };

const fs = require("node:fs");
const { tmpdir } = require("node:os");
const path = require("node:path");
const { findPart } = require("./parts");
const { timed } = require("./timed");

const SERVERS = { postgres: () => require("../data/postgres"), sqlserver: () => require("../data/sqlserver") };

/** What the measures share: the options, the servers and a scratch folder. */
class Bench {
  #servers = new Map();
  #cleanups = [];
  #interruption = new AbortController();
  #folder = fs.mkdtempSync(path.join(tmpdir(), "tidemark-bench-"));
  signal = this.#interruption.signal;

  constructor({ scale, repeat, ledger }) {
    Object.assign(this, { scale, repeat, ledger });
  }

  get interrupted() {
    return this.signal.aborted;
  }

  interrupt() {
    this.#interruption.abort();
  }

  scaled(count) {
    return Math.max(1, Math.round(count * this.scale));
  }

  path(name) {
    return path.join(this.#folder, name);
  }

  async server(name) {
    if (!this.#servers.has(name)) this.#servers.set(name, await SERVERS[name]().connect());
    return this.#servers.get(name);
  }

  /** The figures of one run of a program. */
  async time(program, ...args) {
    return (await timed(this, program, args)).figures;
  }

  /** Runs when the measure ends, however it ends. */
  afterwards(cleanup) {
    this.#cleanups.push(cleanup);
  }

  async tidy() {
    for (const cleanup of this.#cleanups.splice(0).reverse()) await cleanup();
    for (const name of fs.readdirSync(this.#folder)) fs.rmSync(this.path(name), { recursive: true });
  }

  async dropData() {
    for (const name of Object.keys(SERVERS).filter(findPart)) await (await this.server(name)).dropData();
  }

  async close() {
    for (const server of this.#servers.values()) await server.close();
    fs.rmSync(this.#folder, { recursive: true });
  }
}

module.exports = { Bench };

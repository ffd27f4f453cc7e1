import { connectorFor } from "../../src/connectors/registry";
import { toBatch } from "../../src/model/batches";

const COLUMNS = [{ name: "v", type: { kind: "text" } }];

/** A lake's sink, driven step by step. Each value is a batch of one row. */
export async function openSink(lake) {
  const sink = await connectorFor(lake.settings).sink(lake.settings, { folder: "." });
  let fence = 0;
  let prepared = {};

  /** All that comes before the seal. Returns the publication as the ledger would give it back. */
  async function seal(target, values = ["x"], request = {}) {
    const output = sink.plan({
      target: { container: lake.container, defaultName: "dbo.t", format: "csv", ...target },
      staging: { owner: "ledger-1", fence: ++fence },
      sequence: 1,
      ...request,
    });
    async function* batches() {
      for (const value of values) yield toBatch(COLUMNS, [[value]]);
    }
    const staged = await sink.stage(output, { columns: COLUMNS, batches: batches() }, new AbortController().signal);
    if (!staged) return null;
    prepared = JSON.parse(JSON.stringify(await sink.prepare(output, staged.part)));
    return prepared.publication;
  }

  return {
    sink,
    seal,
    lastLocation: () => prepared.location,
    write: async (...args) => sink.publish(await seal(...args)),
    lines: async (name) =>
      String(await lake.download(name))
        .trimEnd()
        .split(/\r?\n/),
  };
}

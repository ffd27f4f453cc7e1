import { once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { afterTest } from "../support/cleanup";
import { blobLake } from "../support/lakes";

const NOTHING = () => false;

/**
 * Blob Storage behind a proxy that can hold a copy in mid-flight. Beside a lake's own members it has:
 *   hold(pick)   keeps back the requests that `pick({ name, step })` chooses; a step is stage, publish or published,
 *                the last being the reply to a publish that took effect
 *   held()       the names of the blobs whose requests are waiting
 *   release()    lets those go on, and holds no more
 *   published    the name of each blob committed, once for each commit
 */
export const heldLake = {
  async create() {
    const lake = await blobLake.create();
    const azurite = new URL(lake.client.url).origin;
    const waiting = new Set();
    const published = [];
    let pick = NOTHING;

    async function pass(name, step, response) {
      if (!step || !pick({ name, step })) return;
      const entry = { name };
      await new Promise((resolve) => {
        waiting.add(Object.assign(entry, { resolve }));
        response.on("close", resolve);
      });
      waiting.delete(entry);
    }

    async function forward(request, response) {
      const url = new URL(request.url, azurite);
      const name = decodeURIComponent(url.pathname.split("/").slice(3).join("/"));
      const step = request.method === "PUT" && { block: "stage", blocklist: "publish" }[url.searchParams.get("comp")];
      const body = await buffer(request);
      await pass(name, step, response);
      if (response.destroyed) return;
      const upstream = http.request(url, { method: request.method, headers: request.headers, agent: false });
      const [reply] = await once(upstream.end(body), "response");
      const content = await buffer(reply);
      if (step === "publish" && reply.statusCode === 201) {
        published.push(name);
        await pass(name, "published", response);
      }
      response.writeHead(reply.statusCode, reply.headers).end(content);
    }

    const server = http.createServer((request, response) => forward(request, response).catch(() => response.destroy()));
    await once(server.listen(0, "127.0.0.1"), "listening");
    afterTest(() => server.close().closeAllConnections());
    const proxy = `http://127.0.0.1:${server.address().port}`;
    return {
      ...lake,
      settings: { type: "blob", connectionString: lake.settings.connectionString.replace(`${azurite}/`, `${proxy}/`) },
      published,
      held: () => [...waiting].map(({ name }) => name).sort(),
      hold(choose) {
        pick = choose;
      },
      release() {
        pick = NOTHING;
        for (const { resolve } of waiting) resolve();
      },
    };
  },
};

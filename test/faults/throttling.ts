import http from "node:http";
import { listen } from "../support/loopback";

/**
 * An HTTP proxy before the lake's Azurite. `answer` may turn a request down, with `{ status, code, headers }`.
 * Returns the lake's settings through it.
 */
export async function throttle(lake, answer) {
  const { connectionString } = lake.settings;
  const [, endpoint, port] = /BlobEndpoint=(http:\/\/127\.0\.0\.1:(\d+))/.exec(connectionString);
  const server = http.createServer((request, response) => {
    const refusal = answer(request);
    if (refusal) {
      const { status, code = "ServerBusy", headers } = refusal;
      response.writeHead(status, { "x-ms-error-code": code, "content-type": "application/xml", ...headers });
      const body = `<Error><Code>${code}</Code><Message>The server is busy.</Message></Error>`;
      return request.resume().on("end", () => response.end(body));
    }
    const { url: path, method, headers } = request;
    const onward = http.request({ host: "127.0.0.1", port, path, method, headers, agent: false }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  const proxy = `http://127.0.0.1:${await listen((socket) => server.emit("connection", socket))}`;
  return { ...lake.settings, connectionString: connectionString.replace(endpoint, proxy) };
}

export const isBlock = ({ url }) => url.includes("comp=block&");
export const isCommit = ({ url, method }) => method === "PUT" && url.endsWith("comp=blocklist");

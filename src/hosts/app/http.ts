/** The routes that a process serves: webhooks where it takes them, and health, readiness and metrics. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { UsageError } from "../../base/core/errors.js";
import type { Config } from "./config.js";
import type { Logger } from "./log.js";
import type { Service } from "./service.js";

export const WEBHOOK_PATH = "/api/github/webhooks";
const DEFAULT_PORT = 3000;
// GitHub sends nothing larger.
const MAX_WEBHOOK_BYTES = 25 * 2 ** 20;

export type Route = (request: IncomingMessage, response: ServerResponse, url: URL) => unknown;
/** By method and path, as in `GET /healthz`. */
export type Routes = Record<string, Route>;

export async function listen(config: Config, log: Logger, routes: Routes): Promise<{ server: Server; url: string }> {
  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const url = URL.parse(request.url ?? "", "http://localhost");
    const route = routes[`${request.method} ${url?.pathname}`];
    try {
      if (url && route) await route(request, response, url);
      else reply(response, 404, "Not found");
    } catch (error) {
      log.error({ err: error }, "request failed");
      if (!response.headersSent) reply(response, 500, "Internal error");
    }
  };
  const server = createServer((request, response) => void handle(request, response));
  const port = config.port ?? DEFAULT_PORT;
  try {
    await once(server.listen(port, config.host), "listening");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UsageError(`Cannot listen on ${config.host}:${port} (${code}). HOST and PORT choose another address.`);
  }
  return { server, url: `http://${config.host}:${(server.address() as AddressInfo).port}` };
}

export function statusRoutes({ queue, metrics }: Service): Routes {
  return {
    "GET /healthz": (_, response) => reply(response, 200, "ok"),
    "GET /readyz": (_, response) =>
      queue.depth().then(
        () => reply(response, 200, "ready"),
        () => reply(response, 503, "The queue cannot be reached"),
      ),
    "GET /metrics": async (_, response) =>
      reply(response, 200, await metrics.registry.metrics(), metrics.registry.contentType),
  };
}

/** Probot reads a body of any size before it checks the signature. Node reads no more than the declared length. */
export function withinSizeLimit(route: Route): Route {
  return (request, response, url) => {
    const length = request.headers["content-length"];
    if (length !== undefined && Number(length) <= MAX_WEBHOOK_BYTES) return route(request, response, url);
    response.setHeader("connection", "close");
    if (length === undefined) return reply(response, 411, "A webhook needs a Content-Length");
    return reply(response, 413, `A webhook may have at most ${MAX_WEBHOOK_BYTES} bytes`);
  };
}

export function reply(response: ServerResponse, status: number, body: string, type = "text/plain"): void {
  response.writeHead(status, { "content-type": type }).end(body);
}

/** Sends API requests the way that git sends its own: by `HTTPS_PROXY`, or `HTTP_PROXY` for plain HTTP, less `NO_PROXY`. */
import { createRequire } from "node:module";
import type * as Undici from "undici";
import { UsageError } from "../../base/core/errors.js";
import { memoize } from "../../base/core/memoize.js";

/** What Octokit takes as its `request` option. Without a proxy it keeps Node's own `fetch`. */
export function proxyOptions(apiUrl: string): { fetch?: unknown } {
  const name = `${new URL(apiUrl).protocol.slice(0, -1)}_proxy`;
  const value = proxyVariable(name);
  if (!value) return {};
  // Git takes a bare HOST:PORT, and its `socks5h` is the library's `socks5`.
  const proxy = value.includes("://") ? value.replace(/^socks5h:/, "socks5:") : `http://${value}`;
  // The value is not repeated, since it may hold a password.
  if (!/^(https?|socks5):$/.test(URL.parse(proxy)?.protocol ?? ""))
    throw new UsageError(`${name.toUpperCase()} is not a proxy's address; write it as http://HOST:PORT.`);
  return { fetch: fetchThrough(proxy) };
}

export function proxyVariable(name: string): string {
  return process.env[name] || process.env[name.toUpperCase()] || "";
}

/** An agent works only with the `fetch` of its own version of the library, and Node's version varies. */
const fetchThrough = memoize((proxy: string): typeof Undici.fetch => {
  const { EnvHttpProxyAgent, fetch } = createRequire(import.meta.url)("undici") as typeof Undici;
  const routes = { httpProxy: proxy, httpsProxy: proxy, noProxy: proxyVariable("no_proxy") };
  // Many proxies allow a tunnel only to port 443.
  const dispatcher = new EnvHttpProxyAgent({ ...routes, proxyTunnel: false });
  return (input, init) =>
    fetch(input, { ...init, dispatcher }).catch((error: Error) => {
      // The library calls a refused tunnel a cancelled request, and gives the proxy's answer one level down.
      const cause = (error.cause as Error | undefined)?.cause;
      throw cause instanceof Error ? new TypeError(error.message, { cause }) : error;
    });
});

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer as createTlsServer } from "node:tls";
import type { StandIn } from "../../tools/stand-in/stand-in.js";

const LOOPBACK = "127.0.0.1";
const CREDENTIALS = `Basic ${Buffer.from("user:p@ss").toString("base64")}`;
const CHALLENGE = 'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="proxy"\r\n\r\n';

/** Puts TLS in front of the stand-in, and starts a proxy that wants a password and leads only there. */
export async function startProxy(github: StandIn) {
  const [key, certificate] = [join(github.folder, "key"), join(github.folder, "certificate")];
  const subject = ["-subj", `/CN=${LOOPBACK}`, "-addext", `subjectAltName=IP:${LOOPBACK}`];
  const kind = ["-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"];
  execFileSync("openssl", ["req", ...kind, ...subject, "-keyout", key, "-out", certificate], { stdio: "ignore" });

  const counts = { secured: 0, tunnelled: 0, forwarded: [] as string[] };
  const plainPort = Number(new URL(github.url).port);
  const splice = (client: Socket, port: number) => pipeline(client, connect(port, LOOPBACK), client, () => undefined);
  const front = createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) }, (client) => {
    counts.secured++;
    splice(client, plainPort);
  });
  const proxy = createServer((incoming, response) => {
    const { method, headers } = incoming;
    if (headers["proxy-authorization"] !== CREDENTIALS)
      return void response.writeHead(407, { "proxy-authenticate": 'Basic realm="proxy"' }).end();
    const { pathname, search } = new URL(incoming.url!);
    counts.forwarded.push(pathname);
    const onward = { host: LOOPBACK, port: plainPort, path: pathname + search, method, headers };
    incoming.pipe(request(onward, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers))));
  });
  await Promise.all([front, proxy].map((server) => once(server.listen(0, LOOPBACK), "listening")));
  const [frontPort, proxyPort] = [front, proxy].map((server) => (server.address() as AddressInfo).port);
  proxy.on("connect", ({ headers }, client: Socket) => {
    client.on("error", () => undefined);
    if (headers["proxy-authorization"] !== CREDENTIALS)
      return void client.end(CHALLENGE.replace("\r\n", "\r\nConnection: close\r\n"));
    counts.tunnelled++;
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(client, frontPort);
  });

  const secureUrl = `https://${LOOPBACK}:${frontPort}`;
  return {
    counts,
    address: `${LOOPBACK}:${proxyPort}`,
    url: `http://user:p%40ss@${LOOPBACK}:${proxyPort}`,
    /** Makes the Action speak to the stand-in over TLS. */
    overTls: {
      GITHUB_API_URL: `${secureUrl}/api/v3`,
      GITHUB_SERVER_URL: secureUrl,
      NODE_EXTRA_CA_CERTS: certificate,
      GIT_SSL_CAINFO: certificate,
    },
    stop() {
      front.close();
      proxy.close();
      proxy.closeAllConnections();
    },
  };
}

import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Child } from "./child.js";

export interface RedisServer {
  child: Child;
  port: number;
  url: string;
}

export function hasRedisServer(): boolean {
  return spawnSync("redis-server", ["--version"]).status === 0;
}

/** Starts a Redis that keeps nothing on disk. */
export async function startRedis(port?: number): Promise<RedisServer> {
  port ??= await freePort();
  const child = new Child("redis-server", ["--bind", "127.0.0.1", "--port", String(port), "--save", ""], {});
  await child.printed(/Ready to accept connections/);
  return { child, port, url: `redis://127.0.0.1:${port}` };
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

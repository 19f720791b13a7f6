/** What befalls the App during a run, besides failing API calls. */
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import type { Deployment } from "../harness/deployment.js";
import { type RedisServer, startRedis } from "../harness/redis-server.js";

// Longer than the App waits for a command, and than a lease.
const REDIS_DOWN_MS = 6000;

export interface Outage {
  /** The share of the events that is sent before it. */
  at: number;
  strike: () => Promise<void>;
}

export function kills(app: Deployment, count: number): Outage[] {
  return Array.from({ length: count }, (_, index) => ({
    at: (index + 1) / (count + 1),
    strike: async () => {
      const victim = app.instances[index % app.instances.length];
      if (victim) await app.restart(victim);
    },
  }));
}

export function redisOutages(redis: RedisServer): Outage[] {
  return [
    { at: 0.3, strike: () => empty(redis) },
    { at: 0.7, strike: () => restart(redis) },
  ];
}

async function empty({ url }: RedisServer): Promise<void> {
  const client = new Redis(url);
  await client.flushall().finally(() => client.disconnect());
}

/** It keeps nothing on disk, so it comes back empty. */
async function restart(redis: RedisServer): Promise<void> {
  await redis.child.stop();
  await sleep(REDIS_DOWN_MS);
  Object.assign(redis, await startRedis(redis.port));
}

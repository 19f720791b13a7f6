/** The service's settings, from the environment and `.env`. docs/operating.md lists the keys. */
import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism, homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import { UsageError } from "../../base/core/errors.js";
import { type AnalysisLimits, LIMIT_KEYS } from "../github/analysis-pool.js";

export const ENV_FILE = ".env";
const MIB = 2 ** 20;

const positive = (fallback: number): z.ZodType<number> => z.coerce.number().positive().default(fallback);

const environmentSchema = z.object({
  APP_ID: z.coerce.number().int().positive().optional(),
  PRIVATE_KEY: z.string().optional(),
  PRIVATE_KEY_PATH: z.string().optional(),
  WEBHOOK_SECRET: z.string().optional(),
  GHE_HOST: z
    .string()
    .regex(/^[\w.-]+(:\d+)?$/, "expected a host name such as github.example.com")
    .optional(),
  GHE_PROTOCOL: z.enum(["https", "http"]).default("https"),
  HOST: z.string().default("localhost"),
  PORT: z.coerce.number().int().min(0).max(65_535).optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/ }).optional(),
  LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  NODE_ENV: z.string().optional(),
  XDG_CACHE_HOME: z.string().default(join(homedir(), ".cache")),
  TENURE_CACHE_DIR: z.string().optional(),
  TENURE_CACHE_MB: positive(10_240),
  TENURE_PROCESSES: z.coerce.number().int().positive().default(Math.min(availableParallelism(), 4)),
  ...LIMIT_KEYS,
  TENURE_SWEEP_SECONDS: positive(600),
  TENURE_SWEEP_DAYS: positive(7),
  TENURE_RETRY_SECONDS: positive(1),
  TENURE_LEASE_SECONDS: positive(30),
  TENURE_SHUTDOWN_SECONDS: positive(20),
});

export interface Credentials {
  appId: number;
  privateKey: string;
}

export interface Config {
  /** Absent until the App is registered. */
  credentials?: Credentials;
  webhookSecret?: string;
  serverUrl: string;
  apiUrl: string;
  host: string;
  port?: number;
  redisUrl?: string;
  logLevel: string;
  isProduction: boolean;
  cacheDir: string;
  cacheBytes: number;
  processes: number;
  limits: AnalysisLimits;
  sweepMs: number;
  sweepWindowMs: number;
  retryMs: number;
  leaseMs: number;
  shutdownMs: number;
}

/** The real environment wins over the file. */
export function loadConfig(): Config {
  const bytes = existsSync(ENV_FILE) ? readFileSync(ENV_FILE) : Buffer.alloc(0);
  if (bytes.includes(0)) throw new UsageError(`${ENV_FILE} holds NUL bytes, as UTF-16 does. Save it as UTF-8.`);
  const file = parseEnv(new TextDecoder().decode(bytes));
  return parseConfig({ ...file, ...withoutEmpty(process.env) });
}

export function parseConfig(environment: NodeJS.ProcessEnv): Config {
  const { data: env, error } = environmentSchema.safeParse(withoutEmpty(environment));
  if (!env) throw new UsageError(error.issues.map(({ path, message }) => `${path.join()}: ${message}`).join("; "));
  const enterprise = env.GHE_HOST && `${env.GHE_PROTOCOL}://${env.GHE_HOST}`;
  return {
    credentials: readCredentials(env),
    webhookSecret: env.WEBHOOK_SECRET,
    serverUrl: enterprise ?? "https://github.com",
    apiUrl: enterprise ? `${enterprise}/api/v3` : "https://api.github.com",
    host: env.HOST,
    port: env.PORT,
    redisUrl: env.REDIS_URL,
    logLevel: env.LOG_LEVEL,
    isProduction: env.NODE_ENV === "production",
    cacheDir: resolve(env.TENURE_CACHE_DIR ?? join(env.XDG_CACHE_HOME, "tenure")),
    cacheBytes: env.TENURE_CACHE_MB * MIB,
    processes: env.TENURE_PROCESSES,
    limits: { seconds: env.TENURE_REVIEW_SECONDS, megabytes: env.TENURE_REVIEW_MB },
    sweepMs: env.TENURE_SWEEP_SECONDS * 1000,
    sweepWindowMs: env.TENURE_SWEEP_DAYS * 86_400_000,
    retryMs: env.TENURE_RETRY_SECONDS * 1000,
    leaseMs: env.TENURE_LEASE_SECONDS * 1000,
    shutdownMs: env.TENURE_SHUTDOWN_SECONDS * 1000,
  };
}

function withoutEmpty(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
}

function readCredentials(env: z.infer<typeof environmentSchema>): Credentials | undefined {
  const { APP_ID: appId, PRIVATE_KEY: key, PRIVATE_KEY_PATH: path } = env;
  if (!appId && !key && !path) return undefined;
  if (!appId) throw new UsageError("APP_ID is not set, although a private key is.");
  if (!key && !path) throw new UsageError("APP_ID is set, but neither PRIVATE_KEY nor PRIVATE_KEY_PATH is.");
  try {
    const privateKey = key?.replaceAll("\\n", "\n") ?? readFileSync(path ?? "", "utf8");
    createPrivateKey(privateKey);
    return { appId, privateKey };
  } catch {
    throw new UsageError(`${key ? "PRIVATE_KEY" : `PRIVATE_KEY_PATH (${path})`} is not a readable PEM private key.`);
  }
}

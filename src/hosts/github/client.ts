/**
 * The REST client. Octokit's own plugins are left out: one repeats a POST that may have been stored,
 * and the other ignores `retry-after` on a 429.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { proxyOptions } from "./proxy.js";

const REQUEST_TIMEOUT_MS = 30_000;
const MAX_TRIES = 5;
// GitHub asks for a minute's pause when a secondary limit names no time.
const DEFAULT_PAUSE_MS = 60_000;
// A longer pause gives the job back, so that other installations can use its place.
const MAX_PAUSE_IN_PLACE_MS = 90_000;

/** `refresh` asks for a new token, because the last one was refused. */
export type TokenSource = (refresh: boolean) => Promise<string>;

export interface ClientOptions {
  apiUrl: string;
  token: TokenSource;
  /** The first wait after a failure. Each further wait is twice as long. */
  retryMs: number;
  /** For a client whose POST requests do no harm when repeated. */
  repeatsPosts?: boolean;
  onRequest?: () => void;
}

export interface Client {
  octokit: Octokit;
  token: TokenSource;
  retryMs: number;
  /** How much longer a rate limit holds this client's requests back. */
  pausedForMs: () => number;
}

export class RateLimited extends Error {
  override name = "RateLimited";
  constructor(readonly waitMs: number) {
    super(`GitHub's rate limit lifts in ${Math.ceil(waitMs / 1000)} s`);
  }
}

interface HttpError {
  status?: number;
  message?: string;
  response?: { headers: Record<string, string | undefined> };
}

export function createClient({ apiUrl, token, retryMs, repeatsPosts = false, onRequest }: ClientOptions): Client {
  const ignore = (): void => undefined;
  const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
  const octokit = new Octokit({ baseUrl: apiUrl, userAgent: "tenure", log, request: proxyOptions(apiUrl) });
  let pausedUntil = 0;
  const pausedForMs = (): number => Math.max(0, pausedUntil - Date.now());

  octokit.hook.wrap("request", async (send, request) => {
    let refresh = false;
    for (let tries = 1; ; tries++) {
      if (pausedForMs() > MAX_PAUSE_IN_PLACE_MS) throw new RateLimited(pausedForMs());
      while (pausedForMs() > 0) await sleep(pausedForMs());
      request.headers = { ...request.headers, authorization: `Bearer ${await token(refresh)}` };
      request.request = { ...request.request, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) };
      try {
        onRequest?.();
        const response = await send(request);
        // Octokit turns a body that broke off into "", which would pass for an empty list.
        if (response.status === 204 || typeof response.data === "object") return response;
        throw Object.assign(new Error("GitHub's answer broke off"), { status: 502 });
      } catch (error) {
        const pause = rateLimitPause(error as HttpError);
        refresh = statusOf(error) === 401;
        if (pause !== undefined) {
          pausedUntil = Date.now() + pause;
          if (tries === MAX_TRIES) throw new RateLimited(pause);
          continue;
        }
        const repeatable = refresh || (isTransient(error) && (repeatsPosts || request.method !== "POST"));
        if (!repeatable || tries === MAX_TRIES) throw error;
        await sleep(retryMs * 2 ** (tries - 1));
      }
    }
  });
  return { octokit, token, retryMs, pausedForMs };
}

export function statusOf(error: unknown): number | undefined {
  return (error as HttpError | undefined)?.status;
}

/** A server error or a lost connection. A write that failed this way may still have been stored. */
export function isTransient(error: unknown): boolean {
  return (statusOf(error) ?? 0) >= 500;
}

/** The answers with which GitHub gives up on a large diff. */
export function isDiffFailure(error: unknown): boolean {
  return isTransient(error) || statusOf(error) === 406 || statusOf(error) === 422;
}

/** The thing asked for is gone or out of this token's reach. */
export function isOutOfReach(error: unknown): boolean {
  return [403, 404, 410, 451].includes(statusOf(error) ?? 0);
}

export async function unlessOutOfReach<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isOutOfReach(error)) return undefined;
    throw error;
  }
}

function rateLimitPause({ status, message = "", response }: HttpError): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const headers = response?.headers ?? {};
  const retryAfter = Number(headers["retry-after"]);
  if (retryAfter >= 0) return retryAfter * 1000;
  const reset = Number(headers["x-ratelimit-reset"]);
  if (headers["x-ratelimit-remaining"] === "0" && reset > 0) return Math.max(1000, reset * 1000 - Date.now());
  return status === 429 || /rate limit/i.test(message) ? DEFAULT_PAUSE_MS : undefined;
}

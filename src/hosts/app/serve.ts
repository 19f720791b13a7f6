/** `tenure serve`: takes webhooks and sweeps. Without Redis it reviews as well. */
import { Probot, ProbotOctokit } from "probot";
import { UsageError } from "../../base/core/errors.js";
import { builtAnalysisScript } from "../github/analysis-pool.js";
import { loadConfig } from "./config.js";
import { routeEvents } from "./events.js";
import { listen, statusRoutes, WEBHOOK_PATH, withinSizeLimit } from "./http.js";
import { createLog } from "./log.js";
import { register } from "./register.js";
import { createService, startReviewing, stopOnSignal } from "./service.js";
import { Sweep } from "./sweep.js";

// Probot makes a client for each event. The handlers never use it, so it needs no pacing.
const IdleOctokit = ProbotOctokit.defaults((options: object) => ({ ...options, throttle: { enabled: false } }));

/** Resolves once the App is listening. It then runs until a signal stops the process. */
export function serve(): Promise<void> {
  return serveWith(builtAnalysisScript());
}

export async function serveWith(analysisScript: string): Promise<void> {
  const config = loadConfig();
  const log = createLog(config.logLevel);
  const { credentials, webhookSecret: secret } = config;
  if (!credentials) {
    if (config.isProduction) throw new UsageError("APP_ID and PRIVATE_KEY must be set when NODE_ENV is production.");
    await register(config, log);
    return serveWith(analysisScript);
  }
  if (!secret) throw new UsageError("WEBHOOK_SECRET is not set. Without it, anyone could pose as GitHub.");

  const service = await createService(config, credentials, log);
  const sweep = new Sweep(service);
  const probot = new Probot({ ...credentials, secret, log, baseUrl: config.apiUrl, Octokit: IdleOctokit });
  await probot.load((app) => routeEvents(app, service.queue, sweep));
  const webhooks = await probot.getNodeMiddleware({ path: WEBHOOK_PATH });
  const { server, url } = await listen(config, log, {
    [`POST ${WEBHOOK_PATH}`]: withinSizeLimit((request, response) => webhooks(request, response)),
    ...statusRoutes(service),
  }).catch(async (error: unknown) => {
    await service.queue.close(0);
    throw error;
  });

  const pool = config.redisUrl ? undefined : await startReviewing(service, analysisScript);
  const stopIntake = (): void => {
    server.close();
    sweep.stop();
  };
  stopOnSignal(service, stopIntake, pool);
  void sweep.start();
  log.info({ url, reviewedBy: pool ? "this process" : "tenure worker" }, "started");
}

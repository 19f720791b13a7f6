/** `tenure worker`: reviews the jobs that `tenure serve` puts into Redis. */
import { UsageError } from "../../base/core/errors.js";
import { builtAnalysisScript } from "../github/analysis-pool.js";
import { loadConfig } from "./config.js";
import { listen, statusRoutes } from "./http.js";
import { createLog } from "./log.js";
import { createService, startReviewing, stopOnSignal } from "./service.js";

/** Resolves once the worker takes jobs. It then runs until a signal stops the process. */
export function work(): Promise<void> {
  return workWith(builtAnalysisScript());
}

export async function workWith(analysisScript: string): Promise<void> {
  const config = loadConfig();
  if (!config.redisUrl) throw new UsageError("A worker needs REDIS_URL. Without Redis, `tenure serve` does it all.");
  if (!config.credentials) throw new UsageError("A worker needs the APP_ID and PRIVATE_KEY of a registered App.");
  const log = createLog(config.logLevel);
  const service = await createService(config, config.credentials, log);
  // There is no default port, so that several workers can share a machine.
  const listening = config.port === undefined ? undefined : listen(config, log, statusRoutes(service));
  const http = await listening?.catch(async (error: unknown) => {
    await service.queue.close(0);
    throw error;
  });
  stopOnSignal(service, () => http?.server.close(), await startReviewing(service, analysisScript));
  log.info({ url: http?.url }, "started");
}

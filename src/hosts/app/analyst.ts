/** Fetches a change into the cache and has it analysed. */
import { UsageError } from "../../base/core/errors.js";
import { AnalysisFailed, type AnalysisPool } from "../github/analysis-pool.js";
import { GitError } from "../github/git.js";
import type { Inquiry, Repository } from "../github/repository.js";
import { fetchSource, type Source } from "../github/source.js";
import type { Analysis } from "../github/verdict.js";
import { type CacheEntry, sizeOf, type SourceCache } from "./cache.js";
import type { Origin } from "./job.js";
import type { Logger } from "./log.js";

const MAX_REPOSITORY_BYTES = 2 * 2 ** 30;
const SIZE_POLL_MS = 1000;

export class Analyst {
  constructor(
    private readonly cache: SourceCache,
    private readonly pool: AnalysisPool,
  ) {}

  /** Damage to the cache shows as almost any error, so a failure earns one more try in an empty folder. */
  async analyse(origin: Origin, repository: Repository, change: Inquiry, log: Logger): Promise<Analysis> {
    try {
      return await this.tryOnce(origin, repository, change);
    } catch (error) {
      if (!isLocal(error)) throw error;
      log.warn({ err: error }, "trying again with an empty cache");
      if (isDiskFull(error)) await this.cache.trim(0);
      if (error instanceof GitError) await repository.token(true);
      return this.tryOnce(origin, repository, change);
    }
  }

  private tryOnce(origin: Origin, repository: Repository, change: Inquiry): Promise<Analysis> {
    return this.cache.use(origin.installation, origin.repository.id, async (entry) => {
      try {
        const { options, ...provenance } = await entry.writing.runExclusive(() =>
          this.fetchWithinLimit(repository, change, entry),
        );
        return { ...(await this.pool.review(options)), ...provenance };
      } catch (error) {
        if (isLocal(error)) entry.discard();
        throw error;
      }
    });
  }

  private async fetchWithinLimit(repository: Repository, change: Inquiry, { folder }: CacheEntry): Promise<Source> {
    const limit = Math.min(MAX_REPOSITORY_BYTES, this.cache.maxBytes);
    const controller = new AbortController();
    const measure = async (): Promise<void> => {
      if ((await sizeOf(folder)) <= limit) return;
      controller.abort(new UsageError(`its source is over the limit of ${Math.ceil(limit / 2 ** 20)} MiB.`));
    };
    const timer = setInterval(() => void measure(), SIZE_POLL_MS);
    try {
      const source = await fetchSource(repository, change, folder, controller.signal);
      await measure();
      controller.signal.throwIfAborted();
      return source;
    } finally {
      clearInterval(timer);
    }
  }
}

export function isDiskFull(error: unknown): boolean {
  return /ENOSPC|no space left on device|disk quota exceeded|out of diskspace/i.test((error as Error).message);
}

/** A failure that may come from this machine's files rather than from GitHub's API. */
function isLocal(error: unknown): boolean {
  const isFileError = (error as NodeJS.ErrnoException).syscall !== undefined;
  return isFileError || [GitError, AnalysisFailed, UsageError].some((type) => error instanceof type);
}

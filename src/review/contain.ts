import { UsageError } from "../base/core/errors.js";
import { LimitExceeded } from "../base/core/limits.js";

import { DamagedCache } from "../frontend/index/cache.js";

export const INTERNAL_ERROR = "internal error";

/**
 * Runs the work for one function, so that a limit or a bug in Tenure costs that function alone. A failure of git, of the disk or
 * of the cache concerns the whole review, and is passed on.
 */
export function contain<T>(work: () => T, instead: (reason: string) => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof LimitExceeded) return instead(error.message);
    if (
      error instanceof UsageError ||
      error instanceof DamagedCache ||
      (error as NodeJS.ErrnoException | undefined)?.syscall
    )
      throw error;
    return instead(`${INTERNAL_ERROR}: ${String(error).split("\n")[0]}`);
  }
}

/**
 * Bounds the looking over of code. A rule may walk a whole function for each of its statements, and is spared a count
 * of its own by this one, which every walk over a tree, a list of instructions or a text adds to.
 */
import { LimitExceeded, MAX_SCANNED } from "./limits.js";

let scanned = -Infinity;

/**
 * Runs `work` with a count of its own. Whatever is remembered is worked out like this, so that its caller's count is
 * the same whether or not it was known already. Several pieces of work share one count through `account`.
 */
export function withScanBudget<T>(work: () => T, account?: { scanned: number }): T {
  const outer = scanned;
  scanned = account?.scanned ?? 0;
  try {
    return work();
  } finally {
    if (account) account.scanned = scanned;
    scanned = outer;
  }
}

/** May throw `LimitExceeded`. */
export function countScanned(items: number): void {
  if ((scanned += items) > MAX_SCANNED)
    throw new LimitExceeded(`its checks look at more than ${MAX_SCANNED} pieces of code`);
}

/** For a result that is remembered, and that each caller goes on to look through. */
export function scannedOnEachUse<K, V>(get: (key: K) => V, sizeOf: (value: V) => number): (key: K) => V {
  return (key) => {
    const value = get(key);
    countScanned(sizeOf(value));
    return value;
  };
}

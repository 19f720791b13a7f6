import { cached } from "./collections.js";
import { withScanBudget } from "./scanning.js";

/** A worker that runs for weeks meets ever more names. Past this many, one function's results are dropped. */
const MAX_STRINGS = 100_000;

/**
 * Remembers a pure function of one string, or of one immutable object for as long as that lives. What reads anything
 * else of a revision is a query instead.
 */
export function memoize<K extends object | string, V>(compute: (key: K) => V): (key: K) => V {
  const byString = new Map<string, V>();
  const byObject = new WeakMap<object, V>();
  return (key) => {
    if (typeof key !== "string")
      return byObject.get(key) ?? cached(byObject, key, () => withScanBudget(() => compute(key)));
    const known = byString.get(key);
    if (known !== undefined || byString.has(key)) return known as V;
    if (byString.size > MAX_STRINGS) byString.clear();
    // A name that was sliced from a file's text keeps all of that text alive, and a copy does not.
    const copy = ` ${key}`.slice(1);
    return cached(byString, copy, () => withScanBudget(() => compute(copy as K)));
  };
}

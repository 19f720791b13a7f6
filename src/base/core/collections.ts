interface Table<K, V> {
  has(key: K): boolean;
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** Looks `key` up, computing and storing its value the first time. Undefined is a value like any other. */
export function cached<K, V>(table: Table<K, V>, key: K, compute: () => V): V {
  const known = table.get(key);
  if (known !== undefined || table.has(key)) return known as V;
  const value = compute();
  table.set(key, value);
  return value;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] {
  return [...groupBy(items, keyOf).values()].map(([first]) => first);
}

/** A few searches of a list cost less than making a set of it. */
const MAX_SEARCHES = 16;

/** `a` itself where `b` adds nothing. */
export function union<T>(a: readonly T[], b: readonly T[]): readonly T[] {
  if (a === b || b.length === 0) return a;
  if (a.length === 0) return b;
  // Lists that grew from one mostly still start alike.
  const others = b.filter((item, at) => a[at] !== item);
  const known = others.length > MAX_SEARCHES ? new Set(a) : undefined;
  const added = others.filter((item) => !(known?.has(item) ?? a.includes(item)));
  return added.length === 0 ? a : a.concat(added);
}

/** The items that share the highest score. */
export function best<T>(items: readonly T[], score: (item: T) => number): T[] {
  if (items.length < 2) return items.slice();
  const scores = items.map(score);
  const top = scores.reduce((a, b) => Math.max(a, b));
  return items.filter((_, index) => scores[index] === top);
}

/** The first index that passes a test which all later ones pass too, or the length. */
export function firstWhere<T>(items: readonly T[], test: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** One empty list for the many objects that have nothing to list. Its type allows nothing to be added. */
export const NONE: never[] = [];

export function isDefined<T>(value: T | undefined): value is T {
  return value !== undefined;
}

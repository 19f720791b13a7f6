/**
 * A query is a function of a revision that records what it reads, and is reused in any revision where that is the same.
 * Its result must not be changed, nor refer to the revision. It may call itself only with less depth left.
 */
import type { Reader } from "./reader.js";
import type { Query, Subject } from "./store.js";

interface Revision {
  readonly reader: Reader;
}

type Question<R, Args extends unknown[], V> = (revision: R, ...args: Args) => V;

interface Options<Args extends unknown[], V> {
  /** Tells the questions about one subject apart. Without it, the argument after the subject does. */
  key?: (...args: Args) => string | boolean | object;
  /** With it, a result that comes out the same in another revision leaves valid all that rests on it. */
  isSame?: (a: V, b: V) => boolean;
  /** Whether a result answers these arguments, where `key` leaves one of them out. */
  serves?: (value: V, ...args: Args) => boolean;
  /** Marks the results as bulky, and says roughly how many tokens one is worth. Not for use with `isSame`. */
  weight?: (value: V) => number;
}

type Identified<Args extends unknown[]> = Args extends [object, unknown?] | [string, string?]
  ? unknown
  : Required<Pick<Options<Args, never>, "key">>;

export function query<R extends Revision, Args extends [Subject, ...unknown[]], V>(
  name: string,
  compute: Question<R, Args, V>,
  ...[options]: unknown extends Identified<Args>
    ? [NoInfer<Options<Args, V>>?]
    : [NoInfer<Options<Args, V> & Identified<Args>>]
): Question<R, Args, V> {
  return asking({ name, compute, ...options });
}

/** A list that is read straight from the revision. Every other query rests on these alone. */
export function input<R extends Revision, Args extends [string, ...string[]], Item>(
  name: string,
  read: Question<R, Args, Item[]>,
): Question<R, Args, Item[]> {
  return asking({ name, compute: read, isInput: true, isSame: sameItems });
}

export function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, at) => item === b[at]);
}

export function sameMembers<T>(a: ReadonlySet<T>, b: ReadonlySet<T>): boolean {
  return sameItems([...a], [...b]);
}

let queryCount = 0;

function asking<Args extends [Subject, ...unknown[]], V>(parts: Omit<Query, "number">): Question<Revision, Args, V> {
  const { name, isInput, compute, key, isSame, serves, weight } = parts;
  // Every query has the same fields in the same order, since all of them pass through the same hot code.
  const definition = { name, number: queryCount++, isInput, compute, key, isSame, serves, weight };
  return ({ reader }, ...args) => reader.ask(definition, args) as V;
}

import { cached } from "../base/core/collections.js";
import type { Settings } from "../base/core/settings.js";

/** What a query is about. Its results go when an object does, as the definitions in a rejected fix do. */
export type Subject = object | string;

/** How a query is computed, and how its results are told apart and compared. */
export interface Query {
  name: string;
  /** It reads the revision itself, so only asking it again shows whether a result holds. */
  isInput?: boolean;
  compute(revision: unknown, ...args: unknown[]): unknown;
  key?(...args: unknown[]): unknown;
  isSame?(a: unknown, b: unknown): boolean;
  serves?(value: unknown, ...args: unknown[]): boolean;
  weight?(value: unknown): number;
}

/** One result of a query. It refers to no revision, so that it may outlive the one that made it. */
export interface Memo {
  query: Query;
  /** Kept only for a query that is asked again to compare its results. */
  args: [Subject, ...unknown[]] | undefined;
  value: unknown;
  /** The results that went into it, in the order in which they were read. */
  reads: readonly Memo[];
  /** The number of the revision that made it. */
  madeIn: number;
  /** The number of the last computation that listed it among its reads. */
  listedBy: number;
  /** An earlier result for the same subject and key. */
  older: Memo | undefined;
}

interface Table {
  byObject: WeakMap<object, Map<unknown, Memo>>;
  byString: Map<unknown, Memo>;
}

/** The results that the revisions of one repository share. Other settings need another store. */
export class Store {
  /** How often each query was computed, by its name. */
  readonly computations = new Map<string, number>();
  /** What the bulky results weigh together. */
  weight = 0;
  /** How often they were dropped. */
  sheddings = 0;
  private serial = 0;
  private readonly tables = new Map<Query, Table>();
  private bulky: Memo[] = [];

  constructor(readonly settings: Settings) {}

  /** A number for a revision or a computation. */
  nextNumber(): number {
    return ++this.serial;
  }

  /** The latest result for a subject and a key, which leads to the earlier ones. */
  latest(query: Query, subject: Subject, key: unknown): Memo | undefined {
    const table = this.tables.get(query);
    return typeof subject === "string"
      ? table?.byString.get(joined(subject, key))
      : table?.byObject.get(subject)?.get(key);
  }

  add(memo: Memo, subject: Subject, key: unknown): void {
    const { query } = memo;
    const table = cached(this.tables, query, (): Table => ({ byObject: new WeakMap(), byString: new Map() }));
    memo.older = this.latest(query, subject, key);
    if (typeof subject === "string") table.byString.set(joined(subject, key), memo);
    else cached(table.byObject, subject, () => new Map<unknown, Memo>()).set(key, memo);
    this.computations.set(query.name, (this.computations.get(query.name) ?? 0) + 1);
    if (!query.weight) return;
    this.bulky.push(memo);
    this.weight += query.weight(memo.value);
  }

  /** Drops the bulky results. What they read stays known, so a summary made from a dropped tree is still reused. */
  shed(): void {
    for (const memo of this.bulky) {
      this.tables.delete(memo.query);
      memo.value = memo.older = undefined;
    }
    this.bulky = [];
    this.weight = 0;
    this.sheddings++;
  }
}

function joined(subject: string, key: unknown): string {
  return key === undefined ? subject : `${subject} ${key as string}`;
}

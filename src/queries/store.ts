import type { Settings } from "../base/core/settings.js";

/** Fitted to the heaps of processes that had reviewed real histories. */
const BYTES_PER_RESULT = 1000;
const BYTES_PER_READ = 8;
const BYTES_PER_TOKEN = 300;

/** What a query is about. Its results go when an object does, as the definitions in a rejected fix do. */
export type Subject = object | string;

/** How a query is computed, and how its results are told apart and compared. */
export interface Query {
  name: string;
  /** Its place among all queries. */
  number: number;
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
  /** The number of the last revision in which it was seen to hold. */
  heldIn: number;
  /** The number of the last computation that listed it among its reads. */
  listedBy: number;
  /** An earlier result for the same subject and key. */
  older: Memo | undefined;
}

/** The latest results of one query. A subject that is asked about with no key has its result in place of a map. */
class Table {
  private readonly byObject = new WeakMap<object, Memo | Map<unknown, Memo>>();
  private readonly byString = new Map<string, Memo | Map<unknown, Memo>>();

  get(subject: Subject, key: unknown): Memo | undefined {
    const entry = this.entryOf(subject);
    return entry instanceof Map ? entry.get(key) : key === undefined ? entry : undefined;
  }

  set(subject: Subject, key: unknown, memo: Memo): void {
    const known = this.entryOf(subject);
    if (known instanceof Map) return void known.set(key, memo);
    const entry = key === undefined ? memo : new Map<unknown, Memo>(known && [[undefined, known]]).set(key, memo);
    if (typeof subject === "string") this.byString.set(subject, entry);
    else this.byObject.set(subject, entry);
  }

  private entryOf(subject: Subject): Memo | Map<unknown, Memo> | undefined {
    return typeof subject === "string" ? this.byString.get(subject) : this.byObject.get(subject);
  }
}

/** The results that the revisions of one repository share. Other settings need another store. */
export class Store {
  /** How often each query was computed, by its name. */
  readonly computations = new Map<string, number>();
  /** What the bulky results of the present review weigh together. */
  weight = 0;
  /** How often they were dropped. */
  sheddings = 0;
  private earlierWeight = 0;
  private results = 0;
  private reads = 0;
  private serial = 0;
  private readonly tables: (Table | undefined)[] = [];
  private bulky: Memo[] = [];

  constructor(readonly settings: Settings) {}

  /** Roughly how much memory the results take. One that a later version has replaced still counts, as its readers hold it. */
  get bytes(): number {
    const weight = this.weight + this.earlierWeight;
    return this.results * BYTES_PER_RESULT + this.reads * BYTES_PER_READ + weight * BYTES_PER_TOKEN;
  }

  /** What is kept for the next review leaves that one as much room as it would have alone. */
  endReview(): void {
    this.earlierWeight += this.weight;
    this.weight = 0;
  }

  /** A number for a revision or a computation. */
  nextNumber(): number {
    return ++this.serial;
  }

  /** The latest result for a subject and a key, which leads to the earlier ones. */
  latest(query: Query, subject: Subject, key: unknown): Memo | undefined {
    return this.tables[query.number]?.get(subject, key);
  }

  add(memo: Memo, subject: Subject, key: unknown): void {
    const { query } = memo;
    const table = (this.tables[query.number] ??= new Table());
    memo.older = table.get(subject, key);
    table.set(subject, key, memo);
    this.computations.set(query.name, (this.computations.get(query.name) ?? 0) + 1);
    this.results++;
    this.reads += memo.reads.length;
    if (!query.weight) return;
    this.bulky.push(memo);
    this.weight += query.weight(memo.value);
  }

  /** Drops the bulky results. What they read stays known, so a summary made from a dropped tree is still reused. */
  shed(): void {
    for (const memo of this.bulky) {
      this.tables[memo.query.number] = undefined;
      memo.value = memo.older = undefined;
    }
    this.bulky = [];
    this.weight = this.earlierWeight = 0;
    this.sheddings++;
  }
}

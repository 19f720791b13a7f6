import { NONE } from "../base/core/collections.js";
import { LimitExceeded } from "../base/core/limits.js";
import { withScanBudget } from "../base/core/scanning.js";
import type { Memo, Query, Store, Subject } from "./store.js";

/** Results of one question that are kept for other revisions: enough for a base, a head and a fix. */
const MAX_OTHER_VERSIONS = 3;

interface Computation {
  number: number;
  reads: Memo[];
}

/** Answers queries for one revision: from the store where a result holds here, and else by computing it. */
export class Reader {
  private readonly number: number;
  /** Whether each result of another revision holds in this one. */
  private readonly checked = new WeakMap<Memo, boolean>();
  private running: Computation | undefined;

  constructor(
    readonly store: Store,
    private readonly revision: unknown,
  ) {
    this.number = store.nextNumber();
  }

  ask(query: Query, args: [Subject, ...unknown[]]): unknown {
    const memo = this.fetch(query, args);
    this.record(memo);
    return memo.value;
  }

  private record(memo: Memo): void {
    const { running } = this;
    if (!running || memo.listedBy === running.number) return;
    memo.listedBy = running.number;
    running.reads.push(memo);
  }

  private fetch(query: Query, args: [Subject, ...unknown[]]): Memo {
    const key = query.key ? query.key(...args) : args[1];
    for (let memo = this.store.latest(query, args[0], key); memo; memo = memo.older)
      if ((query.serves?.(memo.value, ...args) ?? true) && this.holds(memo)) return memo;
    const memo = this.compute(query, args);
    this.store.add(memo, args[0], key);
    this.trimVersions(memo);
    return memo;
  }

  private compute(query: Query, args: [Subject, ...unknown[]]): Memo {
    const outer = this.running;
    const reads: Memo[] = [];
    this.running = { number: this.store.nextNumber(), reads };
    try {
      const value = withScanBudget(() => query.compute(this.revision, ...args));
      return {
        query,
        args: query.isSame && args,
        value,
        reads: reads.length > 0 ? reads.slice() : NONE,
        madeIn: this.number,
        heldIn: this.number,
        listedBy: 0,
        older: undefined,
      };
    } catch (error) {
      // A query that catches the error rests on whatever led to it.
      for (const read of reads) outer?.reads.push(read);
      throw error;
    } finally {
      this.running = outer;
    }
  }

  /** Reads are checked in order, so nothing is computed for the check that a fresh computation would not need. */
  private holds(memo: Memo): boolean {
    if (memo.heldIn === this.number) return true;
    const holds = memo.madeIn === this.number || (this.checked.get(memo) ?? this.check(memo));
    if (holds) memo.heldIn = this.number;
    return holds;
  }

  private check(memo: Memo): boolean {
    const { query, args = NONE, value, reads } = memo;
    const holds = query.isInput
      ? query.isSame?.(query.compute(this.revision, ...args), value) === true
      : reads.every((read) => this.holds(read) || this.comesOutTheSame(read));
    this.checked.set(memo, holds);
    return holds;
  }

  /** A change stops here if it makes no difference, as a `static` namesake in another file makes none to a call. */
  private comesOutTheSame({ query, args, value }: Memo): boolean {
    if (!args || query.isInput) return false;
    try {
      return query.isSame?.(this.fetch(query, args).value, value) === true;
    } catch (error) {
      if (error instanceof LimitExceeded) return false;
      throw error;
    }
  }

  private trimVersions(latest: Memo): void {
    let others = 0;
    let kept = latest;
    for (let memo = latest.older; memo;) {
      const { older } = memo;
      const isInUse = memo.madeIn === this.number || this.checked.get(memo) === true;
      if (isInUse || ++others <= MAX_OTHER_VERSIONS) kept = memo;
      else [kept.older, memo.older] = [older, undefined];
      memo = older;
    }
  }
}

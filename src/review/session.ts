import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { now } from "../base/core/clock.js";
import { isIndexedPath } from "../base/core/languages.js";
import type { Changes, ReadFile } from "../base/core/snapshot.js";
import { Repository } from "../base/git/repository.js";
import { DamagedCache, SegmentCache } from "../frontend/index/cache.js";
import { CodeIndex } from "../frontend/index/code-index.js";
import { KnownFiles } from "../frontend/index/known-files.js";
import { locateLayers } from "../frontend/index/open-index.js";
import { loadParser } from "../frontend/syntax/parser-runtime.js";
import type { Progress, Seat, Submodule } from "./options.js";

interface SessionOptions {
  cacheDir?: string;
  threads?: number;
  seat?: Seat;
  onProgress?: (progress: Progress) => void;
  onBusy?: () => void;
}

/** Each try sets one damaged file of the cache aside. */
const MAX_TRIES = 8;
/** Signals are handled, and ended processes collected, only when the event loop turns. */
const MILLISECONDS_PER_TURN = 1000;

function defaultCacheDir(): string {
  return process.env.TENURE_CACHE_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tenure");
}

/** The processes, files and clocks of one command. */
export class Session {
  readonly timings: Record<string, number> = {};
  private readonly cache: SegmentCache;
  private readonly closers: (() => void)[] = [];
  private nextTurn = now() + MILLISECONDS_PER_TURN;

  private constructor(
    private readonly options: SessionOptions,
    damaged: string[],
  ) {
    this.cache = new SegmentCache(options.cacheDir ?? defaultCacheDir(), damaged);
  }

  static async run<T>(options: SessionOptions, work: (session: Session) => Promise<T>): Promise<T> {
    await loadParser();
    const damaged: string[] = [];
    for (;;) {
      const session = new Session(options, damaged);
      try {
        return await work(session);
      } catch (error) {
        if (!(error instanceof DamagedCache) || damaged.push(error.message) > MAX_TRIES) throw error;
      } finally {
        session.cache.close();
        for (const close of session.closers) close();
      }
    }
  }

  open(path: string): Repository {
    const repository = new Repository(path);
    this.onClose(() => repository.close());
    return repository;
  }

  onClose(close: () => void): void {
    this.closers.push(close);
  }

  get threads(): number {
    return this.options.threads ?? 1;
  }

  get seat(): Seat | undefined {
    return this.options.seat;
  }

  get onBusy(): (() => void) | undefined {
    return this.options.onBusy;
  }

  report(progress: Progress): void {
    this.options.onProgress?.(progress);
  }

  time<T>(stage: string, work: () => T): T {
    const start = now();
    const result = work();
    this.charge(stage, start);
    return result;
  }

  async timeAsync<T>(stage: string, work: () => Promise<T>): Promise<T> {
    const start = now();
    const result = await work();
    this.charge(stage, start);
    return result;
  }

  /** Maps `items` as one timed stage, reporting progress. */
  async each<T, R>(stage: string, items: T[], work: (item: T) => R): Promise<R[]> {
    const results: R[] = [];
    this.timings[stage] ??= 0;
    for (const item of items) {
      this.report({ stage, done: results.length, total: items.length });
      results.push(await this.step(stage, () => work(item)));
    }
    return results;
  }

  /** One of the many parts of a stage. */
  async step<R>(stage: string, work: () => R): Promise<R> {
    const result = this.time(stage, work);
    if (now() < this.nextTurn) return result;
    await new Promise(setImmediate);
    this.nextTurn = now() + MILLISECONDS_PER_TURN;
    return result;
  }

  /** Asks the cache and git what the index lacks. Only the function that it returns builds anything. */
  async locateIndex(
    repository: Repository,
    tree: string,
    submodules: Submodule[] = repository.checkedOutSubmodules(tree),
    known = new KnownFiles(),
  ): Promise<() => CodeIndex> {
    const parts = [{ repository, tree, prefix: "" }];
    for (const { path, repo, commit } of submodules) {
      const inner = this.open(repo);
      const innerTree = inner.findTree(commit);
      if (innerTree) parts.push({ repository: inner, tree: innerTree, prefix: `${path}/` });
    }
    const onProgress = (done: number, total: number): void => this.report({ stage: "index", done, total });
    const openers = await Promise.all(
      parts.map((part) =>
        locateLayers({
          snapshot: part.repository.snapshot(part.tree),
          cache: this.cache,
          known,
          repository: resolve(part.repository.path),
          prefix: part.prefix,
          onProgress,
        }),
      ),
    );
    return () => new CodeIndex(openers.flatMap((open) => open()));
  }

  private charge(stage: string, start: number): void {
    this.timings[stage] = (this.timings[stage] ?? 0) + now() - start;
  }
}

export function readChanges({ written, removed }: Changes, read: ReadFile): Map<string, Buffer | undefined> {
  const contents = new Map<string, Buffer | undefined>(removed.map((path) => [path, undefined]));
  for (const entry of written) if (isIndexedPath(entry.path)) contents.set(entry.path, read(entry));
  return contents;
}

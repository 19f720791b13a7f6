/** Segments on disk. The cache holds paths, hashes and offsets but no code, and losing any part of it only costs time. */
import * as fs from "node:fs";
import { join } from "node:path";
import { hashName } from "./keys.js";
import { PagedWords, writePages } from "./pages.js";
import { Segment } from "./segment.js";

/** Raise this when the outliner or the segment layout changes. */
const FORMAT = 9;
const DEFAULT_MAX_MEGABYTES = 512;
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

export class DamagedCache extends Error {
  override name = "DamagedCache";
}

/** Runs a file operation whose failure, on a full or read-only disk or in a race, is no reason to stop. */
function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall) return undefined;
    throw error;
  }
}

export class SegmentCache {
  private readonly folder: string;
  private readonly descriptors: number[] = [];

  /** `damaged` lists the files that earlier tries could not use, and may not have been able to remove. */
  constructor(
    cacheDir: string,
    private readonly damaged: readonly string[] = [],
  ) {
    this.folder = join(cacheDir, "index");
  }

  load(snapshot: string): Segment | undefined {
    const path = this.segmentPath(snapshot);
    const descriptor = this.damaged.includes(path) ? undefined : attempt(() => fs.openSync(path, "r"));
    if (descriptor === undefined) return undefined;
    this.descriptors.push(descriptor);
    attempt(() => fs.futimesSync(descriptor, new Date(), new Date()));
    return new Segment(
      new PagedWords(descriptor, fs.fstatSync(descriptor).size, () => {
        attempt(() => fs.rmSync(path));
        throw new DamagedCache(path);
      }),
    );
  }

  store(snapshot: string, words: Int32Array): void {
    this.replace(this.segmentPath(snapshot), (descriptor) => writePages(descriptor, words));
    attempt(() => this.evict());
  }

  /** The snapshot last indexed for a repository: the best guess at one that is close to the next. */
  latest(repository: string): string | undefined {
    const id = attempt(() => fs.readFileSync(this.pointerPath(repository), "latin1"));
    return id !== undefined && /^[0-9a-f]{40,64}$/.test(id) ? id : undefined;
  }

  setLatest(repository: string, snapshot: string): void {
    this.replace(this.pointerPath(repository), (descriptor) => fs.writeFileSync(descriptor, snapshot));
  }

  close(): void {
    for (const descriptor of this.descriptors.splice(0)) fs.closeSync(descriptor);
  }

  private segmentPath(snapshot: string): string {
    return join(this.folder, `${snapshot}.${FORMAT}.segment`);
  }

  private pointerPath(repository: string): string {
    return join(this.folder, `${(hashName(repository) >>> 0).toString(16)}.latest`);
  }

  /** Renaming is atomic, so another process sees the old file or the new one, and never half of one. */
  private replace(path: string, write: (descriptor: number) => void): void {
    const draft = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}.draft`;
    const isDone = attempt(() => {
      fs.mkdirSync(this.folder, { recursive: true });
      const descriptor = fs.openSync(draft, "w");
      try {
        write(descriptor);
      } finally {
        fs.closeSync(descriptor);
      }
      fs.renameSync(draft, path);
      return true;
    });
    if (!isDone) attempt(() => fs.rmSync(draft, { force: true }));
  }

  private evict(): void {
    const files = fs.readdirSync(this.folder).flatMap((name) => {
      const stats = fs.statSync(join(this.folder, name), { throwIfNoEntry: false });
      return stats ? [{ name, size: stats.size, used: stats.mtimeMs }] : [];
    });
    let room = (Number(process.env.TENURE_INDEX_CACHE_MB) || DEFAULT_MAX_MEGABYTES) * 1024 * 1024;
    for (const { name, size, used } of files.sort((a, b) => b.used - a.used)) {
      room -= size;
      const isStale = name.endsWith(".draft") ? Date.now() - used > ABANDONED_AFTER_MS : room < 0;
      if (isStale) fs.rmSync(join(this.folder, name), { force: true });
    }
  }
}

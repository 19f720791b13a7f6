/** The disposable folders that hold each repository's git objects and index, kept under a size cap. */
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { Mutex } from "async-mutex";

const MAX_IDLE_MS = 7 * 86_400_000;
// Each download adds a pack, and git slows down as they pile up.
const MAX_USES = 200;

export interface CacheEntry {
  readonly folder: string;
  /** Git cannot run two fetches into one directory. */
  readonly writing: Mutex;
  /** Marks the folder as not to be used again. It is removed when its last user is done. */
  discard(): void;
}

interface Entry extends CacheEntry {
  key: string;
  bytes: number;
  usedAt: number;
  users: number;
  uses: number;
  isDiscarded: boolean;
}

export class SourceCache {
  private readonly entries = new Set<Entry>();

  private constructor(
    private readonly root: string,
    readonly maxBytes: number,
  ) {}

  static async open(cacheDir: string, maxBytes: number): Promise<SourceCache> {
    const cache = new SourceCache(claimFolder(join(cacheDir, "service-v1")), maxBytes);
    for (const name of await readdir(cache.root)) {
      const entry = cache.track(name);
      entry.bytes = await sizeOf(entry.folder);
      entry.usedAt = (await lstat(entry.folder)).mtimeMs;
    }
    await cache.trim();
    return cache;
  }

  /** The installation is part of the key, so a repository that changes hands starts afresh. */
  async use<T>(installation: number, repository: number, work: (entry: CacheEntry) => Promise<T>): Promise<T> {
    const key = `${installation}-${repository}`;
    const entry =
      [...this.entries].find((other) => other.key === key && !other.isDiscarded) ??
      this.track(`${key}.${randomUUID()}`);
    entry.users++;
    if (++entry.uses >= MAX_USES) entry.discard();
    try {
      return await work(entry);
    } finally {
      entry.bytes = await sizeOf(entry.folder);
      entry.usedAt = Date.now();
      entry.users--;
      await this.trim();
    }
  }

  /** Removes what is discarded or long unused, then the least recently used until the rest fits. */
  async trim(maxBytes = this.maxBytes): Promise<void> {
    let total = [...this.entries].reduce((sum, { bytes }) => sum + bytes, 0);
    const idle = [...this.entries].filter(({ users }) => users === 0);
    const removed: Entry[] = [];
    for (const entry of idle.sort((a, b) => Number(b.isDiscarded) - Number(a.isDiscarded) || a.usedAt - b.usedAt)) {
      if (!entry.isDiscarded && total <= maxBytes && Date.now() - entry.usedAt < MAX_IDLE_MS) break;
      total -= entry.bytes;
      this.entries.delete(entry);
      removed.push(entry);
    }
    await Promise.all(removed.map(({ folder }) => rm(folder, { recursive: true, force: true, maxRetries: 3 })));
  }

  private track(name: string): Entry {
    const entry: Entry = {
      key: name.split(".")[0] ?? name,
      folder: join(this.root, name),
      writing: new Mutex(),
      discard: () => void (entry.isDiscarded = true),
      bytes: 0,
      usedAt: Date.now(),
      users: 0,
      uses: 0,
      isDiscarded: false,
    };
    this.entries.add(entry);
    return entry;
  }
}

/** Files may come and go meanwhile, and those that go count as nothing. */
export async function sizeOf(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const stats = await Promise.all(names.map((name) => lstat(join(folder, name)).catch(() => undefined)));
  return stats.reduce((sum, stat) => sum + (stat?.size ?? 0), 0);
}

/** Each process has a folder named by its id, and takes over a dead process's by renaming it, which only one can. */
function claimFolder(parent: string): string {
  const own = join(parent, String(process.pid));
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(parent).filter((pid) => !isRunning(Number(pid)))) {
    if (existsSync(own)) break;
    try {
      renameSync(join(parent, name), own);
    } catch {
      // Another process was quicker.
    }
  }
  mkdirSync(own, { recursive: true });
  return own;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

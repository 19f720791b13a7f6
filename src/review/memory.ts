/** What a process that reviews many changes keeps from one to the next. A report is the same with it or without. */
import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../base/core/settings.js";
import { KnownFiles } from "../frontend/index/known-files.js";
import { Store } from "../queries/store.js";

/** The files and results of one repository. */
export class Memory {
  readonly files = new KnownFiles();
  store: Store | undefined;

  get bytes(): number {
    return this.files.bytes + (this.store?.bytes ?? 0);
  }

  storeFor(settings: Settings): Store {
    if (!this.store || !isDeepStrictEqual(this.store.settings, settings)) this.store = new Store(settings);
    return this.store;
  }
}

/** The memories of the repositories that were reviewed last, each known by its folder. They share nothing. */
export class Memories {
  /** The one that was used longest ago comes first. */
  private readonly byFolder = new Map<string, Memory>();

  constructor(private readonly maxBytes: number) {}

  /** Roughly how much memory they take. */
  get bytes(): number {
    return [...this.byFolder.values()].reduce((sum, { bytes }) => sum + bytes, 0);
  }

  get folders(): string[] {
    return [...this.byFolder.keys()];
  }

  /** A memory serves one review at a time, and is not kept if that review fails. */
  async use<T>(folder: string, work: (memory: Memory) => Promise<T>): Promise<T> {
    const memory = this.byFolder.get(folder) ?? new Memory();
    this.forget(folder);
    const result = await work(memory);
    memory.files.close();
    memory.store?.endReview();
    // Summaries are small beside the syntax that they came from, and are most of what the next change can use.
    if (memory.bytes > this.maxBytes) memory.store?.shed();
    if (memory.files.isIncomplete || memory.bytes > this.maxBytes) return result;
    this.byFolder.set(folder, memory);
    for (const oldest of this.folders) {
      if (this.bytes <= this.maxBytes) break;
      this.forget(oldest);
    }
    return result;
  }

  forget(folder: string): void {
    this.byFolder.delete(folder);
  }
}

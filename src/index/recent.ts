/**
 * The outlines that the last review of a repository made, by blob. The next review mostly needs some of them again: its
 * base holds what was the head, or its head is one more push.
 */
import { deserialize, serialize } from "node:v8";
import { cached } from "../core/collections.js";
import type { SegmentCache } from "./cache.js";
import { outline, type Outline } from "./outline.js";

/** Each review reads them all, which must stay cheaper than outlining a few files. */
const MAX_KEPT_WORDS = 64 * 1024;

export class RecentOutlines {
  private loaded: Map<string, Outline> | undefined;
  private readonly used = new Map<string, Outline>();

  constructor(
    private readonly cache: SegmentCache,
    private readonly repository: string,
  ) {}

  find(blob: string): Outline | undefined {
    const found = this.known.get(blob);
    if (found) this.used.set(blob, found);
    return found;
  }

  /** A file on disk has no blob, and its outline is not kept. */
  outlineOf(blob: string, bytes: Buffer): Outline {
    return blob === "" ? outline(bytes) : (this.find(blob) ?? cached(this.used, blob, () => outline(bytes)));
  }

  /** Keeps the outlines that this review used, as far as there is room, the last ones first. */
  save(): void {
    let room = MAX_KEPT_WORDS;
    const kept = [...this.used].reverse().filter(([, { rows, keys }]) => (room -= rows.length + keys.length) >= 0);
    if (kept.every(([blob]) => this.known.has(blob))) return;
    const bytes = serialize(new Map(kept));
    const words = new Int32Array((bytes.length + 3) >> 2);
    Buffer.from(words.buffer).set(bytes);
    this.cache.storeRecent(this.repository, words);
  }

  private get known(): Map<string, Outline> {
    if (this.loaded) return this.loaded;
    const words = this.cache.loadRecent(this.repository);
    return (this.loaded = words ? (deserialize(words) as Map<string, Outline>) : new Map());
  }
}

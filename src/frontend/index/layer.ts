import { cached } from "../../base/core/collections.js";
import type { ReadFile } from "../../base/core/snapshot.js";
import { IndexedFile } from "./definition.js";
import { outline } from "./outline.js";
import { encodeSegment, Segment, type Hit } from "./segment.js";

/** A segment with the means to read its files. Base and head share layers, and so share their definitions. */
export class Layer {
  /** Paths whose versions in lower layers no longer count. */
  readonly replaced: ReadonlySet<string>;
  private readonly files = new Map<number, IndexedFile>();

  constructor(
    private readonly segment: Segment,
    private readonly read: ReadFile,
    private readonly prefix = "",
  ) {
    this.replaced = new Set(segment.header.replaced.map((path) => prefix + path));
  }

  /** A layer that is never stored. A path without bytes is a removed file. */
  static of(contents: ReadonlyMap<string, Buffer | undefined>): Layer {
    const files = [...contents].flatMap(([path, bytes]) =>
      bytes ? [{ path, id: "", outline: outline(path, bytes) }] : [],
    );
    const words = encodeSegment({ parent: undefined, replaced: [...contents.keys()], absent: [] }, files);
    return new Layer(new Segment(words), ({ path }) => contents.get(path));
  }

  find(key: number): Hit[] {
    return this.segment.find(key);
  }

  file(number: number): IndexedFile {
    return cached(this.files, number, () => {
      const entry = this.segment.entry(number);
      return new IndexedFile(
        this.prefix + entry.path,
        () => this.read(entry),
        () => this.segment.rows(number),
        () => this.segment.includes(number),
      );
    });
  }
}

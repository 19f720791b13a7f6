import { cached } from "../../base/core/collections.js";
import type { Changes, ReadFile } from "../../base/core/snapshot.js";
import type { IndexedFile } from "./definition.js";
import { KnownFiles } from "./known-files.js";
import { outline } from "./outline.js";
import { encodeSegment, Segment, type Hit, type OutlinedFile } from "./segment.js";

/** A segment with the means to read its files. Base and head share layers, and so share their definitions. */
export class Layer {
  /** Paths whose versions in lower layers no longer count. */
  readonly replaced: ReadonlySet<string>;
  private readonly files = new Map<number, IndexedFile>();

  constructor(
    private readonly segment: Segment,
    private readonly read: ReadFile,
    private readonly known: KnownFiles,
    /** The tree that it is a part of, or the paths that it replaces with each one's blob or else its bytes. */
    readonly origin: (string | Buffer)[],
    private readonly prefix = "",
  ) {
    this.replaced = new Set(segment.header.replaced.map((path) => prefix + path));
  }

  /** A layer that is never stored. A path without bytes is a removed file. */
  static of(contents: ReadonlyMap<string, Buffer | undefined>): Layer {
    const written = [...contents.keys()].map((path) => ({ path, id: "" }));
    return Layer.ofChanges({ written, removed: [] }, ({ path }) => contents.get(path), new KnownFiles());
  }

  /** The same for files that are still to be read. One that cannot be read counts as removed. */
  static ofChanges({ written, removed }: Changes, read: ReadFile, known: KnownFiles): Layer {
    const contents = new Map<string, Buffer>();
    const files = written.flatMap((entry): OutlinedFile[] => {
      const { path, id } = entry;
      const earlier = known.outlineOf(entry);
      if (earlier) return [{ path, id, outline: earlier }];
      const bytes = read(entry);
      if (bytes) contents.set(path, bytes);
      return bytes ? [{ path, id, outline: outline(path, bytes) }] : [];
    });
    for (const file of files) known.keepOutline(file, file.outline);
    const replaced = [...removed, ...written.map(({ path }) => path)];
    const segment = new Segment(encodeSegment({ parent: undefined, replaced, absent: [] }, files));
    const origin = [...replaced, ...files.flatMap(({ path, id }) => [path, id || (contents.get(path) ?? "")])];
    return new Layer(segment, (entry) => contents.get(entry.path) ?? read(entry), known, origin);
  }

  find(key: number): Hit[] {
    return this.segment.find(key);
  }

  file(number: number): IndexedFile {
    return cached(this.files, number, () => {
      const entry = this.segment.entry(number);
      return this.known.file(
        { path: this.prefix + entry.path, id: entry.id },
        {
          bytes: () => this.read(entry),
          rows: () => this.segment.rows(number),
          includes: () => this.segment.includes(number),
        },
      );
    });
  }
}

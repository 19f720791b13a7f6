import { posix } from "node:path";
import { cached, NONE } from "../../base/core/collections.js";
import type { Definition, IndexedFile } from "./definition.js";
import { hashName, keyOf, Space } from "./keys.js";
import { Layer } from "./layer.js";
import { fileNameKey } from "./segment.js";

interface Found {
  file: IndexedFile;
  row: number;
}

/**
 * The definitions of one revision, by name. Lookups return candidates whose files have not been read yet, so a
 * caller narrows them by path first and then checks `name`, which also weeds out hash collisions.
 */
export class CodeIndex {
  private readonly found = new Map<number, Found[]>();

  /** Top layer first. What `below` has found already serves every revision that is made from it. */
  constructor(
    private readonly layers: Layer[],
    private readonly below?: CodeIndex,
  ) {}

  /** This revision with some files rewritten or, where they have no bytes, removed. */
  withFiles(contents: ReadonlyMap<string, Buffer | undefined>): CodeIndex {
    return this.withLayer(Layer.of(contents));
  }

  withLayer(layer: Layer): CodeIndex {
    return new CodeIndex([layer], this);
  }

  /** All that it is made of. That is the same for the same code, however the cache happens to be layered. */
  origins(): (string | Buffer)[] {
    return [...(this.below?.origins() ?? []), ...[...new Set(this.layers.map(({ origin }) => origin))].flat()];
  }

  file(path: string): IndexedFile | undefined {
    return this.filesNamed(posix.basename(path)).find((file) => file.path === path);
  }

  filesNamed(baseName: string): IndexedFile[] {
    return this.find(fileNameKey(baseName)).map(({ file }) => file);
  }

  /** Functions and variables outside classes, and all types, aliases and enumerators. */
  globals(name: string): Definition[] {
    return this.definitions(Space.global, name);
  }

  macros(name: string): Definition[] {
    return this.definitions(Space.macro, name);
  }

  /** Functions defined as `qualifier::name`. */
  qualified(qualifier: string, name: string): Definition[] {
    return this.definitions(hashName(qualifier), name);
  }

  /** The bodies of this name in any class. */
  methods(name: string): Definition[] {
    return this.definitions(Space.method, name);
  }

  /** Classes whose list of bases holds this name. */
  subclasses(name: string): Definition[] {
    return this.definitions(Space.base, name);
  }

  filesCalling(name: string): IndexedFile[] {
    return this.files(Space.call, name);
  }

  filesUsingField(name: string): IndexedFile[] {
    return this.files(Space.fieldUse, name);
  }

  private files(space: number, name: string): IndexedFile[] {
    return [...new Set(this.find(keyOf(space, hashName(name))).map(({ file }) => file))];
  }

  private definitions(space: number, name: string): Definition[] {
    return this.find(keyOf(space, hashName(name)))
      .filter(({ row }) => row >= 0)
      .map(({ file, row }) => file.definition(row));
  }

  /** Sorted, so that results do not depend on how the cache happens to be layered. */
  private find(key: number): Found[] {
    return cached(this.found, key, () => {
      let found = this.below?.find(key) ?? NONE;
      let isSorted = true;
      for (let depth = this.layers.length - 1; depth >= 0; depth--) {
        const layer = this.layers[depth] as Layer;
        if (found.length > 0 && layer.replaced.size > 0)
          found = found.filter(({ file }) => !layer.replaced.has(file.path));
        const hits = layer.find(key);
        if (hits.length === 0) continue;
        found = found.concat(hits.map(({ file, row }) => ({ file: layer.file(file), row })));
        isSorted = found.length === 1;
      }
      if (isSorted) return found;
      return found.sort((a, b) => (a.file === b.file ? a.row - b.row : a.file.path < b.file.path ? -1 : 1));
    });
  }
}

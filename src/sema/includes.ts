import { posix } from "node:path";
import { best, cached } from "../core/collections.js";
import type { CodeIndex } from "../index/code-index.js";
import type { Definition, IndexedFile } from "../index/definition.js";

/** Headers followed from one file. */
const MAX_REACHED_HEADERS = 300;
/** The `../` or `./` after the opening of an included name. */
const UPWARDS = /^(.)(\.\.?\/)+/;

export function isHeader(path: string): boolean {
  return !/\.(c|cc|cp|cpp|cxx|c\+\+|cu|hip)$/i.test(path);
}

/** The number of leading folders that two paths share. */
function closeness(a: string, b: string): number {
  let shared = 0;
  for (let at = 0; at < a.length && a[at] === b[at]; at++) if (a[at] === "/") shared++;
  return shared;
}

const knownStems = new WeakMap<IndexedFile, string>();

function stemOf(file: IndexedFile): string {
  return cached(knownStems, file, () => file.path.slice(file.path.lastIndexOf("/") + 1).replace(/([-_]inl)?\..*$/, ""));
}

/** A search outwards through a file's includes, taken only as far as questions need. */
interface Search {
  distances: Map<IndexedFile, number>;
  frontier: IndexedFile[];
  depth: number;
}

/** Works out which of several definitions a file means, from its includes and from where the files lie. */
export class Includes {
  private readonly direct = new Map<IndexedFile, IndexedFile[]>();
  private readonly matches = new Map<string, IndexedFile[]>();
  private readonly stems = new Map<IndexedFile, Set<string>>();
  private readonly searches = new Map<IndexedFile, Search>();

  constructor(private readonly index: CodeIndex) {}

  of(file: IndexedFile): IndexedFile[] {
    return cached(this.direct, file, () => {
      const included: IndexedFile[] = [];
      for (const name of file.includes()) {
        const matches = this.matching(name);
        // A system header is not meant by a namesake in some distant folder.
        const plausible =
          matches.length === 0 || name.startsWith('"') || name.replace(UPWARDS, "$1").includes("/")
            ? matches
            : matches.filter(({ path }) => closeness(path, file.path) > 0 || /^(include\/)?[^/]+$/.test(path));
        included.push(...best(plausible, ({ path }) => closeness(path, file.path) * 100 - path.split("/").length));
      }
      return included;
    });
  }

  /** Those of `candidates` whose files the includes of `from` reach first. */
  reached(candidates: Definition[], from: IndexedFile): Definition[] {
    const search = cached(this.searches, from, () => ({ distances: new Map([[from, 0]]), frontier: [from], depth: 0 }));
    const found = (): Definition[] => candidates.filter(({ file }) => search.distances.has(file));
    while (found().length === 0 && search.frontier.length > 0 && search.distances.size < MAX_REACHED_HEADERS) {
      search.depth++;
      const frontier: IndexedFile[] = [];
      for (const outer of search.frontier)
        for (const file of this.of(outer)) {
          if (search.distances.has(file)) continue;
          search.distances.set(file, search.depth);
          frontier.push(file);
        }
      search.frontier = frontier;
    }
    return best(found(), ({ file }) => -(search.distances.get(file) ?? 0));
  }

  /** The candidates that code in `from` most likely means. Several are left when nothing tells them apart. */
  nearest(candidates: Definition[], from: IndexedFile): Definition[] {
    if (candidates.every(({ file }) => file === candidates[0]?.file)) return candidates;
    const own = candidates.filter(({ file }) => file === from);
    if (own.length > 0) return own;
    const stems = this.companionStems(from);
    const companions = candidates.filter(({ file }) => stems.has(stemOf(file)));
    const headers = companions.length > 0 ? [] : candidates.filter(({ file }) => isHeader(file.path));
    const reached = headers.length > 1 ? this.reached(headers, from) : [];
    return best([companions, reached].find((list) => list.length > 0) ?? candidates, ({ file }) =>
      closeness(file.path, from.path),
    );
  }

  private matching(name: string): IndexedFile[] {
    return cached(this.matches, name, () => {
      const written = name.replace(/\s+/g, "").replace(UPWARDS, "$1").slice(1);
      return this.index.filesNamed(posix.basename(written)).filter(({ path }) => `/${path}`.includes(`/${written}`));
    });
  }

  private companionStems(file: IndexedFile): Set<string> {
    return cached(this.stems, file, () => new Set([file, ...this.of(file)].map(stemOf)));
  }
}

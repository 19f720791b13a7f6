import { posix } from "node:path";
import { best } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { query, sameItems, sameMembers } from "../../queries/query.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import type { Program } from "./program.js";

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

const stemOf = memoize(({ path }: IndexedFile) => path.slice(path.lastIndexOf("/") + 1).replace(/([-_]inl)?\..*$/, ""));

/** The files that an `#include` line may name. */
const matching = query("include", ({ index }: Program, name: string) => {
  const written = name.replace(/\s+/g, "").replace(UPWARDS, "$1").slice(1);
  return index.filesNamed(posix.basename(written)).filter(({ path }) => `/${path}`.includes(`/${written}`));
});

const includedBy = query(
  "includes",
  (program: Program, file: IndexedFile) =>
    file.includes().flatMap((name) => {
      const matches = matching(program, name);
      // A system header is not meant by a namesake in some distant folder.
      const plausible =
        matches.length === 0 || name.startsWith('"') || name.replace(UPWARDS, "$1").includes("/")
          ? matches
          : matches.filter(({ path }) => closeness(path, file.path) > 0 || /^(include\/)?[^/]+$/.test(path));
      return best(plausible, ({ path }) => closeness(path, file.path) * 100 - path.split("/").length);
    }),
  { isSame: sameItems },
);

const companionStems = query(
  "companions",
  (program: Program, file: IndexedFile) => new Set([file, ...includedBy(program, file)].map(stemOf)),
  { isSame: sameMembers },
);

interface Reach {
  files: ReadonlySet<IndexedFile>;
  /** Those that the last step added. */
  frontier: IndexedFile[];
}

/** What lies at most `steps` includes away from a file. */
const reachOf = query("reach of includes", (program: Program, from: IndexedFile, steps: number): Reach => {
  if (steps === 0) return { files: new Set([from]), frontier: [from] };
  const inner = reachOf(program, from, steps - 1);
  const files = new Set([...inner.files, ...inner.frontier.flatMap((file) => includedBy(program, file))]);
  return { files, frontier: [...files].slice(inner.files.size) };
});

/** Works out which of several definitions a file means, from its includes and from where the files lie. */
export class Includes {
  constructor(private readonly program: Program) {}

  of(file: IndexedFile): IndexedFile[] {
    return includedBy(this.program, file);
  }

  /** Those of `candidates` whose files the includes of `from` reach first. */
  reached(candidates: Definition[], from: IndexedFile): Definition[] {
    for (let steps = 0; ; steps++) {
      const { files, frontier } = reachOf(this.program, from, steps);
      const found = candidates.filter(({ file }) => files.has(file));
      if (found.length > 0 || frontier.length === 0 || files.size >= MAX_REACHED_HEADERS) return found;
    }
  }

  /** The candidates that code in `from` most likely means. Several are left when nothing tells them apart. */
  nearest(candidates: Definition[], from: IndexedFile): Definition[] {
    if (candidates.every(({ file }) => file === candidates[0]?.file)) return candidates;
    const own = candidates.filter(({ file }) => file === from);
    if (own.length > 0) return own;
    const stems = companionStems(this.program, from);
    const companions = candidates.filter(({ file }) => stems.has(stemOf(file)));
    const headers = companions.length > 0 ? [] : candidates.filter(({ file }) => isHeader(file.path));
    const reached = headers.length > 1 ? this.reached(headers, from) : [];
    return best([companions, reached].find((list) => list.length > 0) ?? candidates, ({ file }) =>
      closeness(file.path, from.path),
    );
  }
}

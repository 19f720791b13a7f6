import { createRequire } from "node:module";
import type Picomatch from "picomatch";

export type PathTest = (path: string) => boolean;

/**
 * Matches as git does: a pattern with a slash starts at the top, and one without matches a name at any depth.
 * The glob library loads on first use, since most reviews need none.
 */
export function gitGlob(pattern: string, { braces }: { braces: boolean }): PathTest {
  const glob = (pattern.includes("/") ? pattern.replace(/^\//, "") : `**/${pattern}`)
    .replace(/\\.|[()|+]/g, (text) => (text.length === 1 ? `\\${text}` : text))
    .replace(/\/\*\*$/, "/**/*");
  let test: PathTest | undefined;
  return (path) => {
    if (glob === "") return false;
    test ??= loadPicomatch()(glob, { dot: true, posix: true, nobrace: !braces, noextglob: true, nonegate: true });
    return test(path);
  };
}

function loadPicomatch(): typeof Picomatch {
  return createRequire(import.meta.url)("picomatch/posix") as typeof Picomatch;
}

/** The folders that hold a path, outermost first, each with its final slash. The top is the empty string. */
export function foldersAbove(path: string): string[] {
  return ["", ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))];
}

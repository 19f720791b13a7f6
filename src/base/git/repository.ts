import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { UsageError } from "../core/errors.js";
import { isIndexedPath } from "../core/languages.js";
import type { FileEntry, Snapshot } from "../core/snapshot.js";
import { readDiskFile } from "./disk.js";
import { ObjectReader } from "./object-reader.js";
import { indexedChanges, isRegularFile, parseRawDiff } from "./raw-diff.js";
import { askGit, foundNothing, git, GitFailure, PARTIAL_CLONE_REMEDY, startGit } from "./run.js";

const NO_WORK_TREE = /not a git repository \(|must be run in a work tree|cannot use bare repository/;

/** A git directory, bare or not, that is only ever read. */
export class Repository {
  private readonly objects: ObjectReader;
  private top: string | null | undefined;

  constructor(readonly path: string) {
    if (!existsSync(path)) throw new UsageError(`no such folder: ${path}; give --repo the folder of a clone`);
    this.objects = new ObjectReader(path);
  }

  /** The top of the working tree, or null if there is none. */
  get workTree(): string | null {
    if (this.top !== undefined) return this.top;
    const hasNone = ({ complaint }: GitFailure): boolean => NO_WORK_TREE.test(complaint);
    return (this.top = askGit(this.path, ["rev-parse", "--show-toplevel"], hasNone, { mayRefuseBare: true }) || null);
  }

  isPartialClone(): boolean {
    const keys = "^(remote\\..*\\.promisor|extensions\\.partialclone)$";
    return askGit(this.path, ["config", "--get-regexp", keys], foundNothing) !== undefined;
  }

  /** The error for something that the repository should hold and does not. */
  lacks(what: string): UsageError {
    return new UsageError(
      this.isPartialClone()
        ? `this partial clone lacks ${what}; ${PARTIAL_CLONE_REMEDY}`
        : `git could not deliver ${what}; \`git fsck\` lists what the repository lacks, and a new clone restores it`,
    );
  }

  findCommit(revision: string): string | undefined {
    return this.peel(revision, "commit");
  }

  findTree(revision: string): string | undefined {
    return this.peel(revision, "tree");
  }

  private peel(revision: string, type: "commit" | "tree"): string | undefined {
    // After `:/text`, git would take the suffix for more of the text.
    const name = revision.startsWith(":/") ? this.objects.read(revision)?.id : revision;
    const object = name === undefined ? undefined : this.objects.read(`${name}^{${type}}`);
    return object?.type === type ? object.id : undefined;
  }

  treeOf(revision: string): string {
    const tree = this.findTree(revision);
    if (tree) return tree;
    if (this.findCommit(revision)) throw this.lacks(`the tree of ${revision}`);
    throw new UsageError(`unknown revision: ${revision}; check its spelling, or \`git fetch\` it first`);
  }

  /** The tree of HEAD, which is the empty one before the first commit. */
  currentTree(): string {
    if (this.findCommit("HEAD")) return this.treeOf("HEAD");
    // A HEAD whose commit is lost still has an id.
    if (askGit(this.path, ["rev-parse", "--quiet", "--verify", "HEAD"], foundNothing)) throw this.lacks("HEAD");
    return git(this.path, ["hash-object", "-t", "tree", "--stdin"]).toString().trim();
  }

  /** Those of the blobs that git cannot deliver. */
  absentAmong(ids: string[]): Set<string> {
    const absent = new Set<string>();
    this.objects.readEach(ids, (object, index) => object ?? absent.add(ids[index] as string));
    return absent;
  }

  /** Whether `tree` has something at `path`, even if git cannot deliver it. */
  lists(tree: string, path: string): boolean {
    const { dir, base } = posix.parse(path);
    return this.objects.read(`${tree}:${dir}`)?.bytes?.includes(` ${base}\0`) === true;
  }

  readPath(tree: string, path: string): Buffer | undefined {
    const object = this.objects.read(`${tree}:${path}`);
    return object?.type === "blob" ? object.bytes : undefined;
  }

  readonly read = ({ id, path }: FileEntry): Buffer | undefined => {
    if (id) return this.objects.read(id)?.bytes;
    return this.workTree === null ? undefined : readDiskFile(this.workTree, path);
  };

  snapshot(tree: string): Snapshot {
    return {
      id: tree,
      read: this.read,
      list: () => this.rows(tree, (row) => isRegularFile(row) && isIndexedPath(row)),
      changesSince: async (other) => {
        if (!this.findTree(other)) return undefined;
        try {
          const args = ["diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", other, tree];
          return indexedChanges(parseRawDiff(await startGit(this.path, args)).changes);
        } catch (error) {
          // The other tree may be here only in part. The caller then lists this one whole.
          if (error instanceof GitFailure) return undefined;
          throw error;
        }
      },
      readEach: (entries, visit) =>
        this.objects.readEach(
          entries.map(({ id }) => id),
          (object, index) => visit(entries[index] as FileEntry, object?.bytes, !object),
        ),
    };
  }

  /** The submodules of `tree` that are checked out in the working tree. */
  checkedOutSubmodules(tree: string): { path: string; repo: string; commit: string }[] {
    const listing = this.readPath(tree, ".gitmodules")?.toString() ?? "";
    const paths = [...listing.matchAll(/^\s*path\s*=\s*(.+?)\s*$/gm)].flatMap(([, path = ""]) =>
      /^\/|(^|\/)\.\.(\/|$)/.test(path) ? [] : [`:(top,literal)${path}`],
    );
    const top = paths.length > 0 ? this.workTree : null;
    if (top === null) return [];
    return this.rows(tree, (row) => row.startsWith("160000"), paths)
      .filter(({ path }) => existsSync(join(top, path, ".git")))
      .map(({ path, id }) => ({ path, repo: join(top, path), commit: id }));
  }

  close(): void {
    this.objects.close();
  }

  /** `isWanted` sees a row as git prints it, with the mode at its start and the path at its end. */
  private rows(tree: string, isWanted: (row: string) => boolean, paths: string[] = []): FileEntry[] {
    const output = git(this.path, ["ls-tree", "-r", "-z", "--full-tree", tree, "--", ...paths]).toString();
    return output
      .split("\0")
      .filter(isWanted)
      .map((row) => {
        const tab = row.indexOf("\t");
        return { id: row.slice(row.lastIndexOf(" ", tab) + 1, tab), path: row.slice(tab + 1) };
      });
  }
}

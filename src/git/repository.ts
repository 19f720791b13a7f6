import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../core/errors.js";
import { isIndexedPath } from "../core/languages.js";
import type { FileEntry, Snapshot } from "../core/snapshot.js";
import { readDiskFile } from "./disk.js";
import { ObjectReader } from "./object-reader.js";
import { indexedChanges, isRegularFile, parseRawDiff } from "./raw-diff.js";
import { git, startGit, tryGit } from "./run.js";

const DEFAULT_BRANCHES = ["origin/HEAD", "origin/main", "origin/master", "main", "master", "HEAD"];

/** A git directory, bare or not, that is only ever read. */
export class Repository {
  private readonly objects: ObjectReader;
  private top: string | null | undefined;

  constructor(readonly path: string) {
    if (!existsSync(path)) throw new UsageError(`no such folder: ${path}`);
    this.objects = new ObjectReader(path);
  }

  /** The top of the working tree, or null if there is none. */
  get workTree(): string | null {
    if (this.top === undefined)
      this.top = tryGit(this.path, ["rev-parse", "--show-toplevel"])?.toString().replace(/\n$/, "") || null;
    return this.top;
  }

  findTree(revision: string): string | undefined {
    const object = this.objects.read(`${revision}^{tree}`);
    return object?.type === "tree" ? object.id : undefined;
  }

  treeOf(revision: string): string {
    const tree = this.findTree(revision);
    if (tree) return tree;
    this.assertRepository();
    throw new UsageError(`unknown revision: ${revision}`);
  }

  /** The tree of HEAD, which is the empty one before the first commit. */
  currentTree(): string {
    const tree = this.findTree("HEAD");
    if (tree) return tree;
    this.assertRepository();
    return git(this.path, ["hash-object", "-t", "tree", "--stdin"]).toString().trim();
  }

  /** The tree at which `revision` left the default branch. */
  mergeBaseTree(revision: string | undefined): string {
    if (revision !== undefined) this.treeOf(revision);
    const commit = this.objects.read(`${revision ?? "HEAD"}^{commit}`)?.id;
    const branch = DEFAULT_BRANCHES.find((name) => this.findTree(name));
    if (!commit || !branch) return this.currentTree();
    const base = tryGit(this.path, ["merge-base", branch, commit]);
    if (!base) throw new UsageError(`${revision ?? "HEAD"} has no merge base with ${branch}; pass --base`);
    return this.treeOf(base.toString().trim());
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
        const output = await startGit(this.path, ["diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", other, tree]);
        return output && indexedChanges(parseRawDiff(output).changes);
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
    const paths = [...listing.matchAll(/^\s*path\s*=\s*(.+?)\s*$/gm)].map((match) => `:(top,literal)${match[1]}`);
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
    const output = tryGit(this.path, ["ls-tree", "-r", "-z", "--full-tree", tree, "--", ...paths])?.toString() ?? "";
    return output
      .split("\0")
      .filter(isWanted)
      .map((row) => {
        const tab = row.indexOf("\t");
        return { id: row.slice(row.lastIndexOf(" ", tab) + 1, tab), path: row.slice(tab + 1) };
      });
  }

  private assertRepository(): void {
    if (!tryGit(this.path, ["rev-parse", "--git-dir"])) throw new UsageError(`not a git repository: ${this.path}`);
  }
}

import { UsageError } from "../core/errors.js";
import { CatFile, type GitObject, GONE } from "./cat-file.js";
import { askGit, git, isUnfetched } from "./run.js";

/**
 * Reads git objects. Undefined always means that the repository lacks the object, and any other failure is thrown.
 * In a partial clone git ends at the first object that it may not fetch, so it is asked why, and started again.
 */
export class ObjectReader {
  private process: CatFile;
  private readonly unfetched = new Set<string>();

  constructor(private readonly repo: string) {
    this.process = new CatFile(repo);
  }

  read(name: string): GitObject | undefined {
    if (/[\r\n\0]/.test(name) || this.unfetched.has(name)) return undefined;
    this.process.ask([name]);
    const object = this.process.answer();
    if (object !== GONE) return object && { ...object, bytes: object.bytes && Buffer.from(object.bytes) };
    this.recoverFrom(name);
    return undefined;
  }

  /** The bytes that `visit` is given are overwritten once it returns. */
  readEach(ids: string[], visit: (object: GitObject | undefined, index: number) => void): void {
    for (let next = 0; next < ids.length;) {
      const answers = this.process.answers(ids.slice(next).filter((id) => !this.unfetched.has(id)));
      for (; next < ids.length; next++) {
        const id = ids[next] as string;
        const object = this.unfetched.has(id) ? undefined : answers.next().value;
        if (object === GONE) {
          this.recoverFrom(id);
          this.noteUnfetched(ids.slice(next));
          break;
        }
        visit(object, next);
      }
    }
  }

  close(): void {
    this.process.close();
  }

  private recoverFrom(name: string): void {
    this.process.close();
    this.process = new CatFile(this.repo);
    const input = `${name}\n`;
    const answer = askGit(this.repo, ["cat-file", "--batch"], ({ complaint }) => isUnfetched(complaint), { input });
    if (answer !== undefined) throw new UsageError(`git cat-file was stopped while it read ${name}; try again`);
    this.unfetched.add(name);
  }

  /** Thousands may be lacking, and each would cost a new process. */
  private noteUnfetched(ids: string[]): void {
    const args = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin"];
    const listing = git(this.repo, args, { input: `${ids.join("\n")}\n` });
    const present = new Set(listing.toString().split("\n"));
    for (const id of ids) if (!present.has(id)) this.unfetched.add(id);
  }
}

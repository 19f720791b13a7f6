/** The bare repository behind a hosted one. */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** By path: a file's text, a symbolic link, a submodule's commit, or null to delete. */
export type Files = Record<string, string | Buffer | { link: string } | { submodule: string } | null>;

export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  LC_ALL: "C",
};

export class GitStore {
  private commits = 0;

  private constructor(readonly directory: string) {}

  static async create(directory: string): Promise<GitStore> {
    const store = new GitStore(directory);
    await store.run(["init", "--bare", "--quiet", "--template=", "--object-format=sha1"]);
    return store;
  }

  /** Serves another repository's objects without copying or changing them. */
  async borrow(gitDirectory: string): Promise<void> {
    await writeFile(join(this.directory, "objects/info/alternates"), `${join(gitDirectory, "objects")}\n`);
    const shallow = join(gitDirectory, "shallow");
    if (existsSync(shallow)) await copyFile(shallow, join(this.directory, "shallow"));
  }

  async commit(parent: string | undefined, files: Files): Promise<string> {
    const data = (content: string | Buffer): Buffer =>
      Buffer.concat([Buffer.from(`data ${Buffer.byteLength(content)}\n`), Buffer.from(content), Buffer.from("\n")]);
    const stream = [
      `commit refs/scratch/${++this.commits}\nmark :1\ncommitter Stand-in <stand-in@example.invalid> 1700000000 +0000\n`,
      data(`Change ${this.commits}`),
      parent ? `from ${parent}\n` : "",
      ...Object.entries(files).flatMap(([path, file]) => {
        const name = JSON.stringify(path);
        if (file === null) return [`D ${name}\n`];
        if (typeof file === "string" || Buffer.isBuffer(file)) return [`M 100644 inline ${name}\n`, data(file)];
        return "link" in file
          ? [`M 120000 inline ${name}\n`, data(file.link)]
          : [`M 160000 ${file.submodule} ${name}\n`];
      }),
      "\nget-mark :1\n",
    ];
    const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
    return (await this.text(["fast-import", "--quiet"], input)).trim();
  }

  read(commit: string, path: string): Promise<Buffer | undefined> {
    return this.run(["cat-file", "blob", `${commit}:${path}`]).catch(() => undefined);
  }

  async mergeBase(a: string, b: string): Promise<string | undefined> {
    return (await this.text(["merge-base", "--end-of-options", a, b]).catch(() => undefined))?.trim();
  }

  /** Oldest first. */
  async commitsBetween(base: string, head: string): Promise<string[]> {
    return (await this.text(["rev-list", "--reverse", `${base}..${head}`])).split("\n").filter(Boolean);
  }

  /** Newest first, starting with `head`. */
  async history(head: string, count: number): Promise<string[]> {
    return (await this.text(["rev-list", `--max-count=${count}`, head])).split("\n").filter(Boolean);
  }

  async changedPaths(base: string, head: string): Promise<{ status: string; path: string; from: string }[]> {
    const fields = (await this.text(["diff-tree", "-r", "-M", "-z", "--name-status", base, head])).split("\0");
    const changes = [];
    while (fields.length > 1) {
      const [status = "", from = ""] = fields.splice(0, 2);
      changes.push({ status: status.charAt(0), from, path: status.startsWith("R") ? (fields.shift() ?? "") : from });
    }
    return changes;
  }

  /** The hunks alone, as GitHub gives them. There are none for a binary file, or one whose blob is absent. */
  async patch(base: string, head: string, paths: string[], context = 3): Promise<string | undefined> {
    const args = ["--literal-pathspecs", "diff-tree", "-r", "-M", `-U${context}`, base, head, "--", ...paths];
    const diff = await this.text(args).catch(() => "");
    const start = diff.search(/^@@ /m);
    return start < 0 ? undefined : diff.slice(start).replace(/\n$/, "");
  }

  private async text(args: string[], input?: Buffer): Promise<string> {
    return (await this.run(args, input)).toString();
  }

  private run(args: string[], input?: Buffer): Promise<Buffer> {
    const options = { env: GIT_ENV, encoding: "buffer", maxBuffer: 2 ** 28 } as const;
    return new Promise((resolve, reject) => {
      const child = execFile("git", [`--git-dir=${this.directory}`, ...args], options, (error, stdout) =>
        error ? reject(error) : resolve(stdout),
      );
      child.stdin?.on("error", () => undefined).end(input);
    });
  }
}

/** `--fix`: writes the proven fixes into the files that they were proven on. */
import { accessSync, constants } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { readDiskFile } from "../base/git/disk.js";
import { Patch, type Splice } from "../fixes/writing/patch.js";
import type { Outcome } from "./options.js";
import type { Finding } from "./report.js";

/** `problems` says which files were left alone, and why. A fix that needs such a file is not written at all. */
export function writeFixes({ report, root, splices }: Outcome): { mended: Finding[]; problems: string[] } {
  const splicesOf = ({ fix }: Finding): Splice[] => (fix && splices?.get(fix)) ?? [];
  const fixable = report.findings.filter((finding) => splicesOf(finding).length > 0);
  const problems = new Map<string, string>();
  const isUnhindered = (finding: Finding): boolean => splicesOf(finding).every(({ file }) => !problems.has(file.path));
  const attempt = (path: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      problems.set(path, `${path} was left alone: ${(error as Error).message}`);
    }
  };

  for (const { path, bytes } of new Set(fixable.flatMap(splicesOf).map(({ file }) => file)))
    attempt(path, () => {
      if (!readDiskFile(root, path)?.equals(bytes)) throw new Error("it has changed since it was analysed");
      accessSync(join(root, path), constants.W_OK);
    });
  for (const [path, bytes] of new Patch([...new Set(fixable.filter(isUnhindered).flatMap(splicesOf))]).contents())
    attempt(path, () => writeFileAtomic.sync(join(root, path), bytes));
  return { mended: fixable.filter(isUnhindered), problems: [...problems.values()] };
}

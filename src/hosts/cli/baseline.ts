/** A file of accepted findings, so that `check` can be adopted on old code and fail on new faults only. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { uniqueBy } from "../../base/core/collections.js";
import { UsageError } from "../../base/core/errors.js";
import { Repository } from "../../base/git/repository.js";
import { git } from "../../base/git/run.js";
import { readNamedFile } from "../../review/config/named-file.js";
import type { EarlierFinding, Outcome } from "../../review/options.js";
import { printable } from "../report/wording.js";

// About 200,000 entries.
const MAX_MIB = 32;

const entrySchema = z.object({
  fingerprint: z.string().regex(/^v\d+:[0-9a-f]+$/, "not a fingerprint"),
  rule: z.string(),
  path: z.string(),
  function: z.string(),
});
const baselineSchema = z.object({ version: z.literal(1), findings: z.array(entrySchema) });

/** With `isUpdating`, a file that does not exist yet is an empty baseline. */
export function readBaseline(path: string, isUpdating: boolean): EarlierFinding[] {
  if (!existsSync(path)) {
    if (isUpdating) return [];
    throw new UsageError(`there is no baseline at ${path}; add --update-baseline to write one`);
  }
  const refuse = (cause: string): UsageError =>
    new UsageError(`${path} is not a baseline: ${cause}. Mend it, or delete it and add --update-baseline`);
  const bytes = readNamedFile("--baseline", path, MAX_MIB * 2 ** 20);
  if (bytes.length > MAX_MIB * 2 ** 20) throw refuse(`it is larger than ${MAX_MIB} MiB`);
  if (bytes.includes(0)) throw refuse("it holds NUL bytes, as UTF-16 does, and must be UTF-8");
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === "") return [];
  if (/^<{7} /m.test(text)) throw refuse("it holds a merge conflict");
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw refuse((error as Error).message);
  }
  const { data, error } = baselineSchema.safeParse(json);
  if (data) return uniqueBy(data.findings, ({ fingerprint }) => fingerprint);
  const [{ path: keys, message }] = error.issues as [z.core.$ZodIssue];
  throw refuse(keys.length > 0 ? `${keys.join(".")}: ${message}` : message);
}

/** What was checked: the outcome, and the paths that were asked for. */
export interface Checked {
  outcome: Outcome;
  paths: string[];
}

/** Takes the accepted findings out of the report, and lists the entries that are no longer needed. */
export function applyBaseline(checked: Checked, entries: EarlierFinding[]): Outcome {
  const { outcome } = checked;
  const { report } = outcome;
  const known = new Set(entries.map(({ fingerprint }) => fingerprint));
  // Fingerprints number the like faults of a function in order, so a new one above an old one takes its fingerprint.
  const kinOf = ({ path, function: name, rule }: EarlierFinding): string => [path, name, rule].join("\0");
  const grown = new Set(report.findings.filter(({ fingerprint }) => !known.has(fingerprint)).map(kinOf));
  const findings = report.findings.filter((finding) => grown.has(kinOf(finding)));
  const baseline = {
    accepted: report.findings.length - findings.length,
    uncertain: findings.filter(({ fingerprint }) => known.has(fingerprint)).length,
    unneeded: unneededAmong(entries, checked),
  };
  return { ...outcome, report: { ...report, findings, baseline } };
}

/** Accepts every finding, and drops what is no longer needed. Entries for code that was not checked stay. */
export function updateBaseline(path: string, checked: Checked, entries: EarlierFinding[]): EarlierFinding[] {
  const { report, root } = checked.outcome;
  const isElsewhere = entries.length > 0 && !isInside(root, realpathSync.native(dirname(resolve(path))));
  if (isElsewhere && !entries.some((entry) => existsSync(join(root, entry.path))))
    throw new UsageError(
      `${path} names no file under ${root}, so it seems to be another project's; give this one a baseline of its own`,
    );
  const unneeded = new Set(unneededAmong(entries, checked));
  const all = [...report.findings, ...entries.filter((entry) => !unneeded.has(entry))];
  const updated = uniqueBy(all, ({ fingerprint }) => fingerprint);
  const added = updated.length - entries.length + unneeded.size;
  if (added + unneeded.size > 0 || entries.length === 0) write(path, updated);
  process.stderr.write(
    `${printable(path)}: added ${added}, dropped ${unneeded.size}, kept ${updated.length - added}.\n`,
  );
  return updated;
}

/** An entry has no line number and a line of its own, so that the file changes little and merges well. */
function write(path: string, entries: EarlierFinding[]): void {
  const rows = entries
    .map(
      ({ path, function: name, rule, fingerprint }) =>
        `\n    ${JSON.stringify({ path, function: name, rule, fingerprint })}`,
    )
    .sort();
  try {
    writeFileAtomic.sync(path, `{\n  "version": 1,\n  "findings": [${rows.join(",")}\n  ]\n}\n`);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UsageError(
      `cannot write ${path} (${code ?? message}); give --baseline a file in a folder that you can write to`,
    );
  }
}

/** An entry is judged only where silence means something: its function was analysed in full, or its file left a checked folder. */
function unneededAmong(entries: EarlierFinding[], { outcome, paths }: Checked): EarlierFinding[] {
  const { report, root, checked, settings } = outcome;
  const found = new Set(report.findings.map(({ fingerprint }) => fingerprint));
  const files = new Set(checked);
  const folders = paths.filter((path) => statSync(path).isDirectory()).map((path) => realpathSync.native(path));
  let isLeftOut: ((path: string) => boolean) | undefined;
  const isGone = (path: string): boolean =>
    !existsSync(join(root, path)) &&
    folders.some((folder) => isInside(folder, join(root, path))) &&
    !(isLeftOut ??= leftOutOfCheckout(root))(path);
  return entries.filter(({ fingerprint, path, rule, function: name }) => {
    if (found.has(fingerprint)) return false;
    if (!files.has(path)) return isGone(path);
    const mayHide = report.coverage.skipped.some((skip) => skip.path === path && (skip.function ?? name) === name);
    return !mayHide && settings.rules[rule] !== "off";
  });
}

/** Tells the files that are only not on this disk: those outside a sparse checkout, or in a submodule that is not checked out. */
function leftOutOfCheckout(root: string): (path: string) => boolean {
  const repository = new Repository(root);
  const listing = repository.workTree === null ? "" : git(root, ["ls-files", "-z", "-t", "--stage"]).toString();
  repository.close();
  const pathsOf = (start: RegExp): string[] =>
    listing.split("\0").flatMap((row) => (start.test(row) ? row.slice(row.indexOf("\t") + 1) : []));
  const sparse = new Set(pathsOf(/^S /));
  const submodules = pathsOf(/^. 160000 /).filter((path) => !existsSync(join(root, path, ".git")));
  return (path) => sparse.has(path) || submodules.some((folder) => path.startsWith(`${folder}/`));
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

/** A file of accepted findings, so that `check` can be adopted on old code and fail on new faults only. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { uniqueBy } from "../../base/core/collections.js";
import { UsageError } from "../../base/core/errors.js";
import { readNamedFile } from "../../review/config/named-file.js";
import type { EarlierFinding, Outcome } from "../../review/options.js";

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

/** Takes the accepted findings out of the report, and lists the entries that are no longer needed. */
export function applyBaseline(outcome: Outcome, entries: EarlierFinding[]): Outcome {
  const { report } = outcome;
  const accepted = new Set(entries.map(({ fingerprint }) => fingerprint));
  const findings = report.findings.filter(({ fingerprint }) => !accepted.has(fingerprint));
  const baseline = { accepted: report.findings.length - findings.length, unneeded: unneededAmong(entries, outcome) };
  return { ...outcome, report: { ...report, findings, baseline } };
}

/** Accepts every finding, and drops what is no longer needed. Entries for code that was not checked stay. */
export function updateBaseline(path: string, outcome: Outcome, entries: EarlierFinding[]): EarlierFinding[] {
  const unneeded = new Set(unneededAmong(entries, outcome));
  const all = [...outcome.report.findings, ...entries.filter((entry) => !unneeded.has(entry))];
  // An entry has no line number and a line of its own, so that the file changes little and merges well.
  const keyOf = (entry: EarlierFinding): string => [entry.path, entry.function, entry.fingerprint].join("\0");
  const findings = uniqueBy(all, ({ fingerprint }) => fingerprint)
    .map(({ path, function: name, rule, fingerprint }) => ({ path, function: name, rule, fingerprint }))
    .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const rows = findings.map((entry) => `\n    ${JSON.stringify(entry)}`).join(",");
  try {
    writeFileAtomic.sync(path, `{\n  "version": 1,\n  "findings": [${rows}\n  ]\n}\n`);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UsageError(
      `cannot write ${path} (${code ?? message}); give --baseline a file in a folder that you can write to`,
    );
  }
  return findings;
}

/** An entry is judged only where silence means something: its file is gone, or its function was analysed in full. */
function unneededAmong(entries: EarlierFinding[], { report, root, checked = [], settings }: Outcome): EarlierFinding[] {
  const found = new Set(report.findings.map(({ fingerprint }) => fingerprint));
  const files = new Set(checked);
  const { skipped } = report.coverage;
  return entries.filter(({ fingerprint, path, rule, function: name }) => {
    if (found.has(fingerprint)) return false;
    if (!files.has(path)) return !existsSync(join(root, path));
    const mayHide = skipped.some((skip) => skip.path === path && (skip.function ?? name) === name);
    return !mayHide && settings.rules[rule] !== "off";
  });
}

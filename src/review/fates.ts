/** What became of findings that were reported before. Silence shows nothing, so each one's function is looked up. */
import { displayText } from "../base/core/source.js";
import type { FileChange } from "../base/diff/file-change.js";
import type { CodeIndex } from "../frontend/index/code-index.js";
import type { Definition, IndexedFile } from "../frontend/index/definition.js";
import { tokenize } from "../frontend/syntax/tokens.js";
import type { Store } from "../queries/store.js";
import { RULE_IDS } from "../rules/list.js";
import { Change } from "./change.js";
import type { Policy } from "./config/policy.js";
import { admit, hasFingerprint, unreadable } from "./findings.js";
import { examineChange } from "./introduced.js";
import type { EarlierFinding, Fate, Fates } from "./options.js";
import type { Report } from "./report.js";
import { Revision } from "./revision.js";

const PLAIN_PROTOTYPE = /^\w+\s*\([^(){};]*\)(\s*\b(const|noexcept|override|final))*\s*;/;

interface Review {
  files: FileChange[];
  indexes: Record<"base" | "head", CodeIndex>;
  report: Report;
  policy: Policy;
  store: Store;
  /** Whether the base has a file, readable or not. */
  isInBase: (path: string) => boolean;
}

interface Aftermath extends Review {
  change: Change;
}

export function fatesOf(earlier: EarlierFinding[], review: Review): Fates {
  const revisionOf = (side: "base" | "head"): Revision => new Revision(review.indexes[side], review.store);
  const aftermath = { ...review, change: new Change(review.files, revisionOf("base"), revisionOf("head")) };
  const reported = new Set(aftermath.report.findings.map(({ fingerprint }) => fingerprint));
  return Object.fromEntries(
    earlier.flatMap((finding) => {
      const fate = reported.has(finding.fingerprint) ? undefined : fateOf(finding, aftermath);
      return fate ? [[finding.fingerprint, fate]] : [];
    }),
  );
}

function fateOf(finding: EarlierFinding, aftermath: Aftermath): Fate | undefined {
  const { change, policy } = aftermath;
  const rule = RULE_IDS.find((id) => id === finding.rule);
  if (!rule || policy.settings.rules[rule] === "off") return undefined;
  const namesakesIn = (paths: string[]): Definition[] =>
    paths
      .flatMap((path) => change.head.index.file(path)?.functions() ?? [])
      .filter(({ qualifiedName }) => displayText(qualifiedName) === finding.function);
  const home = successorsOf(finding.path, aftermath);
  // A function that is no longer in its file may have moved to any other that the change touches.
  const paths = namesakesIn(home).length > 0 ? home : [...new Set([...home, ...changedPaths(change)])];
  const namesakes = namesakesIn(paths);
  if (paths.some((path) => mayHide(path, finding, aftermath))) return undefined;
  if (namesakes.length === 0) return paths.some((path) => mayDefine(path, finding, change)) ? undefined : "deleted";

  const fates = namesakes.map((definition) => fateIn(definition, finding, aftermath));
  if (fates.includes(undefined)) return undefined;
  return fates.includes("suppressed") ? "suppressed" : "mended";
}

function changedPaths({ files }: Change): string[] {
  return files.flatMap(({ after }) => after?.path ?? []);
}

/** The file's paths at the head: none if it is gone. */
function successorsOf(path: string, { change, isInBase }: Aftermath): string[] {
  const changed = change.files.filter(({ before, after }) => before?.path === path || after?.path === path);
  if (changed.length > 0) return changed.flatMap(({ after }) => after?.path ?? []);
  return isInBase(path) ? [path] : [];
}

function isUnreadable({ head }: Change, path: string): boolean {
  return unreadable(path, head.index.file(path)?.source).length > 0;
}

/** Whether the function may be in this file without having been read: its name stands where nothing was understood. */
function mayHide(path: string, finding: EarlierFinding, { change, report }: Aftermath): boolean {
  const file = change.head.index.file(path);
  if (!file || isUnreadable(change, path)) return true;
  const skips = report.coverage.skipped.filter((skip) => skip.path === path);
  const declared = file.definitions("function", "lambda", "prototype", "variable");
  return mentionsIn(file, finding.function).some((offset) => {
    const line = file.source.lineAt(offset);
    return (
      skips.some((skip) => skip.line <= line && line <= skip.endLine) ||
      !declared.some(({ span }) => span.start <= offset && offset < span.end)
    );
  });
}

/** The outline can take a head for a declaration, as in `int load(int size) BEGIN char *block;`. */
function mayDefine(path: string, finding: EarlierFinding, { head }: Change): boolean {
  const file = head.index.file(path);
  if (!file) return true;
  return mentionsIn(file, finding.function).some(
    (offset) =>
      !file.functions().some(({ span }) => span.start <= offset && offset < span.end) &&
      !PLAIN_PROTOTYPE.test(file.source.text.slice(offset)),
  );
}

/** The offsets at which a function's own name, without its class, stands outside comments. */
function mentionsIn({ source }: IndexedFile, qualifiedName: string): number[] {
  const name = qualifiedName.match(/[\w$]+/g)?.at(-1) ?? "";
  if (!source.text.includes(name)) return [];
  const tokens = tokenize({ file: source, start: 0, end: source.text.length });
  return tokens.flatMap(({ text, start }, at) => (text === name && mayNameFunction(tokens[at + 1]?.text) ? start : []));
}

/** As in `load(`, `DEFINE(load)`, `DEFINE(load, 1)` and `load<int>(`, but not in `class load {`. */
function mayNameFunction(next: string | undefined): boolean {
  return !["{", ":", "::", ";", "*", "&"].includes(next ?? ";");
}

function fateIn(definition: Definition, finding: EarlierFinding, aftermath: Aftermath): Fate | undefined {
  const { change, report, policy } = aftermath;
  const { path } = definition.file;
  const isAbout = (entry: { path: string; function?: string }): boolean =>
    entry.path === path && entry.function === finding.function;
  if (policy.whyExcluded(path) || report.coverage.skipped.some(isAbout) || callsUnreadable(change, definition))
    return undefined;
  const { shortfall, introduced } = examineChange(change, definition);
  if (shortfall) return undefined;

  const { admitted, suppressed } = admit(
    introduced.filter(({ rule }) => rule === finding.rule),
    policy,
  );
  // A fault can go unreported, as when it lies past the review's budget of callers.
  if (admitted.length > report.findings.filter((it) => isAbout(it) && it.rule === finding.rule).length)
    return undefined;
  if (suppressed > 0) return "suppressed";
  const remains = change.head
    .examine(definition)
    .faults.some((fault) => !introduced.includes(fault) && hasFingerprint(fault, finding.fingerprint));
  return remains && !addedToOldFault(change, definition) ? undefined : "mended";
}

/** A change can add one more way to lose an object, and mend just that. Otherwise the base has taken the fault in. */
function addedToOldFault(change: Change, definition: Definition): boolean {
  const before = change.blocksIn(definition.span).length > 0 ? change.counterpartOf(definition) : undefined;
  return before !== undefined && !change.base.examine(before).analysis.shortfall;
}

/** A callee whose file can no longer be read is unknown code, about which there is never a finding. */
function callsUnreadable(change: Change, definition: Definition): boolean {
  const words = new Set(definition.text.match(/\w+/g));
  return changedPaths(change)
    .filter((path) => isUnreadable(change, path))
    .some(
      (path) =>
        change
          .baseFileOf(path)
          ?.definitions("function", "macro")
          .some(({ name }) => words.has(name)) ?? true,
    );
}

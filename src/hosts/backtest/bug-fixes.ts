/** Finds the commits whose subjects say that they mend a memory fault. */
import type { Kind } from "../../base/core/rule-info.js";
import { git } from "../../base/git/run.js";
import { RULES } from "../../rules/list.js";
import { changesSource, LOG_FORMAT, type Range, sinceLimit } from "./history.js";
import type { Commit, Family, PastBug } from "./result.js";

export interface BugFix {
  commit: Commit;
  parent: string;
  family: Family;
  /** What its message names as the cause, as `Fixes: 1a2b3c4` does. They may be no commits at all. */
  named: string[];
}

/** The first that matches holds, since "fix a leak and a double free" is the more serious of the two. */
const SUBJECTS: [Family, RegExp][] = [
  [
    "corruption",
    /\buse[- _]after[- _](free|delete|scope|return|move|close|destr)|\buaf\b|\bdouble[- _]?(free|delet|clos|destr)|\bdangling(?! (symlink|link|else|object|commit|blob|comma|white))|\b(invalid|bad|wrong) (free|delete)\b|\b(freed|deleted) (memory|pointer|object)|\bmismatch\w* .*\b(free|delete)\b|\b(alloc|new|free|delete)\b.* mismatch|\biterator invalidation|\binvalid\w* iterator/i,
  ],
  ["leak", /(\b|mem_?)leak(s|ed|ing|age)?\b/i],
  ["null", /\bnull(ptr)?[- ]((pointer|ptr)[- ])?(deref|access)/i],
  [
    "bounds",
    /\b(buffer|heap|stack-buffer)[- ](over|under)(flow|run|read)|\bout[- ]of[- ]bounds?\b|\boob\b|\bover-?read/i,
  ],
];
/** Git sifts whole messages by these first, so that only a few are sent here. */
const COARSE = "leak|free|uaf|after|double|dangling|delete|mismatch|iterator|null|over|under|bound|oob";
const NO_FIX =
  /^(revert|reapply)\b|\b(info\w*|secret|password|credential|timing|key) leak|\bleak[- ]?(sanitizer|check|detect|track)|\b(suppress|false[- ]positive|annotate|document)/i;
const NAMES_CAUSE =
  /(?:^fixes|\b(?:introduced|caused|broken|regressed|regression)(?: (?:in|by|from|with|since))?|^follow-?up to):?\s+(?:commit\s+)?([0-9a-f]{7,64})\b/gim;
const COMMITS_PER_PAGE = 5000;

export function familyOfKind(kind: Kind | Family): Family | undefined {
  if (kind === "weakened-check") return undefined;
  return SUBJECTS.find(([family]) => family === kind)?.[0] ?? "corruption";
}

/** Only a family that some rule looks for counts. */
export function familyOfSubject(subject: string): Family | undefined {
  const [family] = (!NO_FIX.test(subject) && SUBJECTS.find(([, pattern]) => pattern.test(subject))) || [];
  return Object.values(RULES).some(({ kind }) => familyOfKind(kind) === family) ? family : undefined;
}

/** The newest `count`, newest first, from every branch that was merged. A cherry-picked fix counts once. */
export function findBugFixes(repo: string, { head, since }: Range, count: number): BugFix[] {
  const fixes = new Map<string, BugFix>();
  const sift = ["--no-merges", "--regexp-ignore-case", "--extended-regexp", `--grep=${COARSE}`, ...sinceLimit(since)];
  for (let skipped = 0; fixes.size < count; skipped += COMMITS_PER_PAGE) {
    const page = [`--skip=${skipped}`, `--max-count=${COMMITS_PER_PAGE}`, "--format=%H %cI %P%n%at %s%n%b"];
    const listing = git(repo, ["log", ...LOG_FORMAT, ...sift, ...page, "--end-of-options", head, "--"]).toString();
    const records = listing.split("\0").filter(Boolean);
    for (const record of records) {
      const fix = parseFix(record);
      const authorship = record.split("\n", 2)[1] ?? "";
      if (fix && fixes.size < count && changesSource(repo, fix.parent, fix.commit.id)) fixes.set(authorship, fix);
    }
    if (records.length < COMMITS_PER_PAGE) break;
  }
  return [...fixes.values()];
}

function parseFix(record: string): BugFix | undefined {
  const [header = "", authorship = "", ...body] = record.split("\n");
  const [id = "", date = "", parent] = header.split(" ");
  const subject = authorship.replace(/^\d* /, "").trim();
  const family = familyOfSubject(subject);
  if (!parent || !family) return undefined;
  const named = [...body.join("\n").matchAll(NAMES_CAUSE)].map(([, name]) => name as string);
  return { commit: { id, date, subject }, parent, family, named };
}

export function untraced({ commit, family }: BugFix, reason: string): PastBug {
  return { fix: commit, family, outcome: "untraced", reasons: [reason] };
}

/** Decides, without I/O, what to post, edit and delete so that a pull request's comments match a report. */
import { uniqueBy } from "../../base/core/collections.js";
import type { Level } from "../../base/core/rule-info.js";
import type { Fates } from "../../review/options.js";
import type { Finding, Report } from "../../review/report.js";
import { type Closing, renderClosedComment, renderComment } from "./comment.js";
import type { FileLinks } from "./markdown.js";
import { anchorLines, type Lines, suggestedLines } from "./placement.js";
import type { Thread } from "./threads.js";

const RANK: Record<Level, number> = { error: 0, warning: 1, note: 2 };

export interface Reviewed {
  report: Report;
  /** A comment is closed only on their word. */
  fates: Fates | undefined;
  head: string;
  files: FileLinks;
  /** The check run that this review belongs to, or 0. */
  run: number;
}

export interface Rewrite {
  id: number;
  body: string;
  rule: string;
  why: Closing["kind"] | "revived" | "reworded";
}

export interface Standing {
  /** Findings that have no comment, the worst first. */
  unsaid: Finding[];
  dismissed: Finding[];
}

export interface Plan extends Standing {
  rewrites: Rewrite[];
  /** Second copies, left by a review that GitHub stored late. One with replies is never among them. */
  deletions: number[];
}

export function planComments(reviewed: Reviewed, allThreads: Thread[]): Plan {
  const findings = worstFirst(reviewed.report.findings);
  const copies = allThreads.filter((thread) => isSpareCopy(thread, allThreads));
  const threads = allThreads.filter((thread) => !copies.includes(thread));
  const subjects = matchThreads(threads, findings);
  const threadsOn = (finding: Finding): Thread[] => threads.filter((thread) => subjects.get(thread) === finding);
  return {
    unsaid: findings.filter((finding) => threadsOn(finding).length === 0),
    dismissed: findings.filter((finding) => threadsOn(finding).some(isDismissed)),
    rewrites: threads.flatMap((thread) => rewrite(thread, subjects.get(thread), reviewed) ?? []),
    deletions: copies.map(({ id }) => id),
  };
}

/** How the findings stand where none of them gets a comment. */
export function standingWithoutComments(report: Report, threads: Thread[]): Standing {
  const findings = worstFirst(report.findings);
  const dismissed = [...matchThreads(threads, findings)].flatMap(([thread, it]) => (isDismissed(thread) ? [it] : []));
  return { unsaid: findings.filter((finding) => !dismissed.includes(finding)), dismissed };
}

function worstFirst(findings: Finding[]): Finding[] {
  return uniqueBy(findings, ({ fingerprint }) => fingerprint).sort((a, b) => RANK[a.level] - RANK[b.level]);
}

function isSpareCopy(thread: Thread, threads: Thread[]): boolean {
  if (thread.hasReplies || isDismissed(thread)) return false;
  const twins = threads.filter((other) => other !== thread && other.marker.fingerprint === thread.marker.fingerprint);
  return twins.some((twin) => twin.id < thread.id || twin.hasReplies);
}

function isDismissed(thread: Thread): boolean {
  return thread.marker.state === "dismissed" || thread.dismissedBy !== undefined;
}

/** By fingerprint, then by rule and tracked line, which survives a renamed function or a new fingerprint version. */
function matchThreads(threads: Thread[], findings: Finding[]): Map<Thread, Finding> {
  const subjects = new Map<Thread, Finding>();
  const unmatched: Finding[] = [];
  for (const finding of findings) {
    const own = threads.filter((thread) => thread.marker.fingerprint === finding.fingerprint);
    for (const thread of own) subjects.set(thread, finding);
    if (own.length === 0) unmatched.push(finding);
  }
  for (const finding of unmatched) {
    const thread = threads.find(
      (candidate) =>
        !subjects.has(candidate) &&
        candidate.marker.rule === finding.rule &&
        [anchorLines(finding), suggestedLines(finding)].some((lines) => sitsOn(candidate, lines)),
    );
    if (thread) subjects.set(thread, finding);
  }
  return subjects;
}

function sitsOn({ lines: at }: Thread, lines: Lines | undefined): boolean {
  if (!at || !lines) return false;
  return at.path === lines.path && at.startLine === lines.startLine && at.endLine === lines.endLine;
}

function rewrite(thread: Thread, finding: Finding | undefined, reviewed: Reviewed): Rewrite | undefined {
  const { id, marker } = thread;
  const { fates, head, files, run } = reviewed;
  const close = (closing: Closing): Rewrite => ({
    id,
    rule: marker.rule,
    why: closing.kind,
    body: renderClosedComment(thread.body, { ...marker, run }, closing),
  });
  if (marker.state === "dismissed") return undefined;
  if (thread.dismissedBy !== undefined) return close({ kind: "dismissed", by: thread.dismissedBy });
  if (finding) {
    if (marker.state === "open" && marker.fingerprint === finding.fingerprint) return undefined;
    const suggest = sitsOn(thread, suggestedLines(finding));
    const body = renderComment(finding, { files, run, suggest });
    return { id, rule: marker.rule, why: marker.state === "mended" ? "revived" : "reworded", body };
  }
  const fate = marker.state === "open" ? fates?.[marker.fingerprint] : undefined;
  return fate && close({ kind: fate === "suppressed" ? "suppressed" : "mended", head });
}

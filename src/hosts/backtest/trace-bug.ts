/** Whether Tenure would have caught the bug that a fix mends, in the commit that brought it in. */
import { uniqueBy } from "../../base/core/collections.js";
import type { Location } from "../../base/core/report.js";
import { Repository } from "../../base/git/repository.js";
import { type FixReading, isNamedBy, MAX_FIX_LINES, readFix, type Site } from "../../review/explain-fix.js";
import type { Memories } from "../../review/memory.js";
import type { Finding } from "../../review/report.js";
import { review } from "../../review/review.js";
import { excerptsOf } from "../report/excerpts.js";
import { type BugFix, familyOfKind, untraced } from "./bug-fixes.js";
import { daysBetween } from "./endings.js";
import { blamedOrigins, namedOrigins, type Origin } from "./origins.js";
import type { PastBug } from "./result.js";

/** Each costs a review. */
const MAX_ORIGINS = 3;
const MAX_ACCOUNTS = 2;
const MAX_SENTENCES = 4;
const CONTEXT_LINES = 2;

export async function traceBug(repo: string, fix: BugFix, memories?: Memories): Promise<PastBug> {
  const { commit, parent, family } = fix;
  const reading = await readFix({ repo, base: parent, head: commit.id });
  if (!reading)
    return untraced(fix, `The fix changes over ${MAX_FIX_LINES} lines, too many to tell which held the bug.`);
  // Reviewing the fix backwards shows the faults that it took away, if Tenure can see them at all.
  const undone = (await review({ repo, base: commit.id, head: parent }, memories)).report.findings.filter(
    ({ kind }) => familyOfKind(kind) === family,
  );
  const { by, origins } = findOrigins(repo, fix, reading, undone);
  const [likeliest] = origins;
  if (!likeliest) return untraced(fix, "The fix names no commit, and edits no line of code that blame could follow.");

  const traced = (origin: Origin): Pick<PastBug, "fix" | "family"> & { origin: NonNullable<PastBug["origin"]> } => ({
    fix: commit,
    family,
    origin: { ...origin.commit, by, days: daysBetween(origin.commit, commit) },
  });
  let skip: string | undefined;
  for (const origin of origins) {
    if (!origin.parent) continue;
    const { report, sources } = await review({ repo, base: origin.parent, head: origin.commit.id }, memories);
    const finding = report.findings.find((one) => familyOfKind(one.kind) === family && isTheBug(one, reading, undone));
    if (finding)
      return {
        ...traced(origin),
        outcome: "caught",
        finding: { ...finding, code: excerptsOf(finding, sources, CONTEXT_LINES) },
      };
    skip ??= report.coverage.skipped.find((one) =>
      reading.sites.some((site) => site.function === one.function),
    )?.reason;
  }
  if (!likeliest.parent)
    return untraced(
      fix,
      "Its lines are as old as this clone's history. If the clone is shallow, run `git fetch --unshallow`.",
    );
  return { ...traced(likeliest), outcome: "missed", reasons: whyMissed(fix, reading, skip) };
}

function findOrigins(
  repo: string,
  fix: BugFix,
  { removed, beside, sites }: FixReading,
  undone: Finding[],
): { by: "message" | "blame"; origins: Origin[] } {
  const repository = new Repository(repo);
  try {
    const named = namedOrigins(repository, fix);
    if (named.length > 0) return { by: "message", origins: named.slice(0, MAX_ORIGINS) };
    const acquisitions = sites.flatMap(({ path, accounts }) => accounts.map(({ line }) => ({ path, line })));
    // A step may lie in a submodule, which this history does not hold.
    const steps = undone.flatMap((finding): Location[] => [finding, ...finding.trace]);
    const inHistory = steps.filter(({ path }) => repository.readPath(fix.parent, path));
    const likeliestFirst = [removed.length > 0 ? removed : [...beside, ...acquisitions], inHistory];
    const origins = likeliestFirst.map((lines) => blamedOrigins(repository, fix, lines));
    const inTurns = origins
      .flatMap((list) => list.map((origin, rank) => ({ origin, rank })))
      .sort((a, b) => a.rank - b.rank);
    return {
      by: "blame",
      origins: uniqueBy(
        inTurns.map(({ origin }) => origin),
        ({ commit }) => commit.id,
      ).slice(0, MAX_ORIGINS),
    };
  } finally {
    repository.close();
  }
}

/** The first code that a message quotes, which is the pointer at fault. */
function subjectOf({ message }: { message: string }): string {
  return /`([^`]+)`/.exec(message)?.[1] ?? "";
}

/** Another fault in the same commit, or even in the same function, earns nothing: the fix must mend this one. */
function isTheBug(finding: Finding, { sites, words }: FixReading, undone: Finding[]): boolean {
  const subject = subjectOf(finding);
  const isSame = (other: Finding): boolean =>
    other.fingerprint === finding.fingerprint ||
    (other.rule === finding.rule && other.function === finding.function && subjectOf(other) === subject);
  if (undone.length > 0) return undone.some(isSame);
  // Later edits may have hidden the fault from Tenure. If it still showed, then the fix did not take it away.
  const site = sites.find((one) => one.function === finding.function);
  return site !== undefined && isNamedBy(words, subject) && !site.faults.some((fault) => subjectOf(fault) === subject);
}

function whyMissed({ family }: BugFix, { exclusion, sites, words }: FixReading, skip?: string): string[] {
  if (exclusion) return [`Tenure passes over the file, which is ${exclusion}.`];
  if (skip) return [`In that commit, the function was not analysed in full: ${skip}.`];
  const seen = sites
    .flatMap(({ faults }) => faults)
    .find((fault) => familyOfKind(fault.kind) === family && isNamedBy(words, subjectOf(fault)));
  if (seen)
    return [
      `Just before the fix, \`tenure check\` does say: ${seen.message}`,
      "The review of that commit does not, so the bug came in elsewhere, or was then in a form that Tenure does not see.",
    ];
  if (sites.length === 0) return ["The fix edits no function that was there, only declarations or new code."];
  const cut = sites.find(({ shortfall }) => shortfall);
  if (cut) return [`\`${cut.function}\` is not analysed in full: ${cut.shortfall}.`];
  // The accounts speak of ownership, which says nothing about null pointers or bounds.
  const isOfOwnership = family === "leak" || family === "corruption";
  // Who owes a release may explain a bad one too, but how long a pointer is valid explains no leak.
  const topics = !isOfOwnership ? [] : family === "leak" ? ["duty"] : ["validity", "duty"];
  const told = topics.flatMap((topic) => sites.flatMap((site) => accountsAt(site, topic))).slice(0, MAX_ACCOUNTS);
  if (told.length > 0) return told;
  const names = new Intl.ListFormat("en-GB").format(sites.map((site) => `\`${site.function}\``));
  return [
    isOfOwnership
      ? `No pointer that the fix names is seen to be ${family === "leak" ? "made" : "made or released"} in ${names}, so Tenure follows none of them there.`
      : `Tenure reads ${names} in full, and nothing there proves the fault.`,
  ];
}

function accountsAt({ function: name, path, accounts }: Site, topic: string): string[] {
  return accounts
    .filter((account) => account.topic === topic)
    .map(({ sentences }) => `In \`${name}\` (${path}), before the fix: ${sentences.slice(0, MAX_SENTENCES).join(" ")}`);
}

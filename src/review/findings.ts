/** Turns faults into the report's findings: levels, suppressions, fingerprints, and text for people. */
import type * as Crypto from "node:crypto";
import { createRequire } from "node:module";
import type { Analysis, Evidence } from "../analysis/facts.js";
import { groupBy, uniqueBy } from "../base/core/collections.js";
import { MAX_FILE_BYTES } from "../base/core/limits.js";
import type { Coverage, Fix, Lines, Location, Skip, Step, Suppression } from "../base/core/report.js";
import { displayText, lastLineOf, lineOf, locationOf, type SourceFile } from "../base/core/source.js";
import { eventOf, type Fault, type FaultGroup } from "../faults/fault.js";
import type { Definition } from "../frontend/index/definition.js";
import { causeKey } from "../rules/find-faults.js";
import { ruleOf } from "../rules/list.js";
import type { Policy } from "./config/policy.js";
import { suppressionAt } from "./config/suppressions.js";
import type { Finding, Report } from "./report.js";

export interface Settled {
  faults: FaultGroup;
  anchor?: Location;
  fix: Fix | null;
}

const MAX_OTHER_EXITS = 5;

/** A caller's own path to the misuse shows more than the field that its callee left set, and one cause gets one comment. */
function isShownByCaller({ cause, origin }: Fault, all: Fault[]): boolean {
  const tellsOf = ({ span }: Evidence): boolean => span.file === origin.file && span.start === origin.start;
  return (
    cause.kind === "left-set" &&
    cause.needsCaller &&
    all.some((other) => other.origin !== origin && other.evidence.some(tellsOf))
  );
}

/** Groups the faults that the settings and the source's markers let through, and counts the rest. */
export function admit(faults: Fault[], { settings }: Policy): { admitted: FaultGroup[]; suppressed: number } {
  const isSuppressed = (fault: Fault): boolean =>
    [fault.origin, eventOf(fault), fault.at].some((span) =>
      suppressionAt(span.file.lines, lineOf(span), ruleOf(fault).id),
    );
  const groups = [
    ...groupBy(
      faults.filter(({ rule }) => settings.rules[rule] !== "off").filter((fault) => !isShownByCaller(fault, faults)),
      causeKey,
    ).values(),
  ];
  const distinct = uniqueBy(
    groups,
    ([fault]) => `${fault.rule} ${fault.at.file.path} ${lineOf(eventOf(fault))} ${fault.subject}`,
  );
  const admitted = distinct
    .map((group) => group.filter((fault) => !isSuppressed(fault)))
    .filter((group): group is FaultGroup => group.length > 0);
  return { admitted, suppressed: distinct.length - admitted.length };
}

/** Why a file cannot be analysed at all, if that is so. */
export function unreadable(path: string, source: SourceFile | undefined): Skip[] {
  const reason = whyUnreadable(source);
  return reason ? [skipOfFile(path, source, reason)] : [];
}

function whyUnreadable(source: SourceFile | undefined): string | undefined {
  if (!source) return `the file is absent, or is ${MAX_FILE_BYTES / 2 ** 20} MiB or larger`;
  if (source.bytes.includes("\r") && !source.bytes.includes("\n"))
    return "its lines end in CR alone; save it with LF or CRLF";
  return source.bytes.includes(0) ? "the file holds NUL bytes, as UTF-16 text does; save it as UTF-8" : undefined;
}

export function skipOfFile(path: string, source: SourceFile | undefined, reason: string): Skip {
  return { path, line: 1, endLine: source?.lineAt(source.text.length - 1) ?? 1, reason };
}

export function rangeOf({ span }: Definition): Lines {
  return { ...locationOf(span), endLine: lastLineOf(span) };
}

export function skipOf(definition: Definition, reason: string): Skip {
  return { ...rangeOf(definition), function: displayText(definition.qualifiedName), reason };
}

/** `others` are the skips that count against no function: whole files, unread code, and lost fixes. */
export function coverageOf(analyses: Pick<Analysis, "definition" | "shortfall">[], others: Skip[]): Coverage {
  const skipped = analyses.flatMap(({ definition, shortfall }) => (shortfall ? [skipOf(definition, shortfall)] : []));
  return { functions: analyses.length, analyzed: analyses.length - skipped.length, skipped: [...others, ...skipped] };
}

function stepOf({ span, note }: Evidence): Step {
  return { ...locationOf(span), note: displayText(note) };
}

/** Most reviews find nothing, and are spared the loading of the hash functions. */
function fingerprintOf(identity: string): string {
  const { createHash } = createRequire(import.meta.url)("node:crypto") as typeof Crypto;
  return `v1:${createHash("sha256").update(identity).digest("hex").slice(0, 16)}`;
}

/** No line number goes in, so that the fingerprint survives edits around the fault. */
function identityOf({ rule, at, definition, subject }: Fault): string {
  return [rule, at.file.path, definition.qualifiedName, subject.replace(/\s+/g, "")].join("\n");
}

/** Whether the fault would get this fingerprint as the first of its identity. */
export function hasFingerprint(fault: Fault, fingerprint: string): boolean {
  return fingerprintOf(`${identityOf(fault)}\n0`) === fingerprint;
}

function findingsOf(settled: Settled[], { settings }: Policy): Finding[] {
  const seen = new Map<string, number>();
  const inOrder = settled.toSorted(({ faults: [a] }, { faults: [b] }) =>
    a.at.file === b.at.file ? a.at.start - b.at.start : a.at.file.path < b.at.file.path ? -1 : 1,
  );
  return inOrder.map(({ faults: [fault, ...others], anchor, fix }) => {
    const { definition } = fault;
    const { id: rule, kind, level: defaultLevel } = ruleOf(fault);
    const identity = identityOf(fault);
    const ordinal = seen.get(identity) ?? 0;
    seen.set(identity, ordinal + 1);
    const level = settings.rules[rule];
    const alsoLost =
      fault.cause.kind === "lost"
        ? others
            .slice(0, MAX_OTHER_EXITS)
            .map((other) => ({ span: eventOf(other), note: "On another path, it is lost here too" }))
        : [];
    return {
      rule,
      kind,
      level: fault.isQuestion ? "note" : level && level !== "off" ? level : defaultLevel,
      fingerprint: fingerprintOf(`${identity}\n${ordinal}`),
      ...locationOf(fault.at),
      function: displayText(definition.qualifiedName),
      message: displayText(fault.message),
      ...(anchor && { anchor }),
      trace: [...fault.trace, ...alsoLost].map(stepOf),
      evidence: fault.evidence.map(stepOf),
      restsOn: [...new Set([fault, ...others].flatMap(({ restsOn }) => restsOn))],
      fix,
    };
  });
}

export function reportOf(
  settled: Settled[],
  coverage: Coverage,
  suppressed: { count: number; added: Suppression[] },
  policy: Policy,
): Report {
  return {
    version: 1,
    findings: findingsOf(settled, policy),
    coverage,
    suppressed,
    configurationProblems: policy.problems,
  };
}

export function sourcesOf({ findings }: Report, read: (path: string) => SourceFile | undefined): Map<string, Buffer> {
  const places = findings.flatMap((finding) => [
    finding,
    finding.anchor ?? finding,
    ...finding.trace,
    ...finding.evidence,
    ...(finding.fix?.edits ?? []),
  ]);
  return new Map(
    [...new Set(places.map(({ path }) => path))].flatMap((path) => {
      const source = read(path);
      return source ? [[path, source.bytes] as const] : [];
    }),
  );
}

/** Tells the faults that a change brought in from those that the base already had. */
import { isHandedOver, precedentOf, suggestsRelease, type Analysis, type ReleaseHint } from "../analysis/facts.js";
import { isGuess } from "../base/core/basis.js";
import { groupBy } from "../base/core/collections.js";
import { memoize } from "../base/core/memoize.js";
import { textOf, type Span } from "../base/core/source.js";
import type { Block } from "../base/diff/file-change.js";
import { eventOf, type Fault } from "../faults/fault.js";
import type { Definition } from "../frontend/index/definition.js";
import type { Callee } from "../frontend/sema/callees.js";
import { causeKey } from "../rules/find-faults.js";
import { ALL_RULES, ruleOf } from "../rules/list.js";
import type { FunctionChange } from "../rules/rule.js";
import type { Change } from "./change.js";
import { dropsReleasingCall } from "./lost-releases.js";
import type { Verdict } from "./revision.js";
import { freesLess } from "./scope.js";

/** Base functions that are analysed to see whether a fault only moved. */
const MAX_SOURCES = 4;
const MIN_LIKENESS = 0.5;

const COMPARISONS = ALL_RULES.flatMap(({ comparisons }) => comparisons ?? []);

/** It leaves out the analysis itself, which is large. */
export interface Examined extends Pick<Analysis, "definition" | "shortfall"> {
  introduced: Fault[];
}

export function examineChange(change: Change, definition: Definition): Examined {
  const edits = change.editsOf(definition);
  const hasEdits = edits.removed !== "" || edits.added !== "";
  const losesRelease = edits.removed !== "" && dropsReleasingCall(change, definition);
  const counterpart = change.counterpartOf(definition);
  // What a macro does, the head's analysis sees for itself.
  const isMacro = (word: string): boolean => change.head.index.macros(word).length > 0;
  const addedWith = memoize((name: string) => wordsBeside(name, edits.added));
  const isReleasedAnew = (name: string): boolean =>
    addedWith(name).some(
      (word) => (suggestsRelease(word) && !isMacro(word)) || /ptr$|guard|defer|cleanup|auto[a-z]/i.test(word),
    );
  const isRemoved = (name: string, { span }: ReleaseHint): boolean =>
    !change.isUntouched(span) && !isReleasedAnew(name);
  const precedent = losesRelease && counterpart ? change.base.analyze(counterpart) : undefined;
  const head = change.head.examine(
    definition,
    precedent && precedentOf(precedent, isRemoved, (callee) => isUnchanged(change, callee)),
  );
  const mayLoseRelease = losesRelease || (edits.removed !== "" && freesLess(change, definition));
  const comparing =
    hasEdits && counterpart
      ? COMPARISONS.filter((comparison) =>
          comparison.isConcerned({ head: head.analysis, ...edits, losesRelease: mayLoseRelease }),
        )
      : [];
  const base = head.faults.length > 0 && counterpart ? change.base.examine(counterpart) : undefined;
  const groups = [...groupBy(head.faults, causeKey).values()];
  // A new release shows who owns an object, and so brings to light the paths that always lost it.
  const isRevealed = (fault: Fault): boolean =>
    fault.cause.kind === "lost" &&
    fault.restsOn.some(isGuess) &&
    !losesRelease &&
    !wordsBeside(fault.subject, edits.removed).some(suggestsRelease) &&
    !change.isAdded(fault.origin) &&
    !change.isAdded(eventOf(fault)) &&
    addedWith(fault.subject).some(suggestsRelease);
  const introduced = groups.flatMap((faults) => newAmong(change, faults, base)).filter((fault) => !isRevealed(fault));
  const { shortfall } = head;
  const isInPlace =
    change.baseFileOf(definition.file.path) === counterpart?.file && counterpart?.name === definition.name;
  const before = isInPlace && comparing.length > 0 && !shortfall ? change.base.analyze(counterpart) : undefined;
  if (!before || before.shortfall) return { definition, shortfall, introduced };
  const versions: FunctionChange = {
    base: before,
    head: head.analysis,
    successorOf: (span) => change.successorOf(span, definition.file.source),
    isRemoved: (span) => !change.isUntouched(span),
    isAdded: (span) => change.isAdded(span),
    others: (side) =>
      (side === "base" ? change.rewrittenFunctions() : change.writtenFunctions()).filter(
        (other) => other !== definition && other !== counterpart,
      ),
  };
  const compared = comparing.flatMap((comparison) => comparison.compare(versions));
  return {
    definition,
    shortfall,
    introduced: [
      ...introduced,
      ...compared.filter(({ subject }) => !introduced.some((fault) => fault.subject.endsWith(subject))),
    ],
  };
}

/** The other words of the lines that hold `name`. */
function wordsBeside(name: string, text: string): string[] {
  return text
    .split("\n")
    .map((line) => (line.includes(name) ? line.split(/\W+/) : []))
    .filter((words) => words.includes(name))
    .flat()
    .filter((word) => word !== name);
}

/** A callee with no bodies in reach may be a virtual method, and any namesake one of its overrides. */
function isUnchanged(change: Change, { name, bodies }: Callee): boolean {
  return bodies.length > 0 ? bodies.every(({ span }) => change.isUntouched(span)) : !change.touchesFunction(name);
}

function squeezed(span: Span): string {
  return textOf(span).replace(/\s+/g, "");
}

function calleeAt(span: Span): string {
  return /^[^(]*/.exec(squeezed(span))?.[0] ?? "";
}

function isSameObject(change: Change, fault: Fault, old: Fault): boolean {
  if ((ruleOf(fault).kind === "leak") !== (ruleOf(old).kind === "leak")) return false;
  const relation = change.relate(fault.origin, old.origin);
  if (relation === "moved") return fault.subject === old.subject || calleeAt(fault.origin) === calleeAt(old.origin);
  return (
    relation !== "different" ||
    (fault.subject === old.subject &&
      squeezed(fault.origin) === squeezed(old.origin) &&
      change.relate(eventOf(fault), eventOf(old)) !== "different")
  );
}

/** `faults` share one cause. Each old fault of the same object excuses one of them. */
function newAmong(change: Change, faults: [Fault, ...Fault[]], base: Verdict | undefined): Fault[] {
  const [first] = faults;
  const isWritten = (fault: Fault): boolean => change.isAdded(fault.origin) || change.isAdded(eventOf(fault));
  const candidates = base?.analysis.shortfall ? faults.filter(isWritten) : faults;
  let olds = base?.faults.filter((old) => isSameObject(change, first, old)) ?? [];
  if (olds.length === 0 && (!base || change.isAdded(first.origin) || change.isAdded(first.definition.nameSpan))) {
    const sources = likelySources(change, first)
      .filter((source) => source !== base?.analysis.definition)
      .map((source) => change.base.examine(source));
    if (sources.some(({ analysis }) => analysis.shortfall && likeness(analysis.definition, first.definition) > 0.8))
      return [];
    olds = sources.flatMap(({ faults }) =>
      faults.filter(
        (old) =>
          old.rule === first.rule &&
          !change.isUntouched(old.origin) &&
          (old.subject === first.subject ||
            isSameObject(change, first, old) ||
            (likeness(old.definition, first.definition) > MIN_LIKENESS &&
              (old.cause.kind === "lost" || calleeAt(old.origin) === calleeAt(first.origin)))),
      ),
    );
  }
  if (olds.length === 0) return candidates;
  // Only a leak has several ways to happen, and one more is no news for an object that was never released.
  const wasNeverReleased = olds.some(
    ({ pass, cause }) =>
      cause.kind === "lost" &&
      !(pass && isHandedOver(pass, cause.acquisition)) &&
      !pass?.releases.some(({ acquisition }) => acquisition === cause.acquisition),
  );
  if (first.cause.kind !== "lost" || wasNeverReleased) return [];
  return unexcused(change, candidates, olds);
}

/** Pairs each old way out with a new one: first by its place, then by its text, and then in order. */
function unexcused(change: Change, faults: Fault[], olds: Fault[]): Fault[] {
  const keys: ((exit: Span, side: keyof Block) => unknown)[] = [
    (exit, side) => change.lineageOf(exit, side),
    squeezed,
    () => true,
  ];
  const unused = new Set(olds);
  return keys.reduce((unmatched, keyOf) => {
    const excuses = groupBy(unused, (old) => keyOf(eventOf(old), "old"));
    return unmatched.filter((fault) => {
      const excuse = excuses.get(keyOf(eventOf(fault), "new"))?.shift();
      return !excuse || !unused.delete(excuse);
    });
  }, faults);
}

const vocabularyOf = memoize(({ text }: Definition) => new Set(text.match(/\w+/g)));

/** The share of the words of `part` that `whole` has too. */
function likeness(whole: Definition, part: Definition): number {
  const words = vocabularyOf(whole);
  const wanted = [...vocabularyOf(part)];
  return wanted.filter((word) => words.has(word)).length / wanted.length;
}

/** The rewritten functions of the base that this fault's code may have come from. */
function likelySources(change: Change, { definition, origin }: Fault): Definition[] {
  const words = textOf(origin).match(/\w+/g) ?? [];
  const scored = change.rewrittenFunctions().map((source) => {
    const holdsOrigin = words.every((word) => vocabularyOf(source).has(word));
    return { source, score: likeness(source, definition) + (holdsOrigin ? MIN_LIKENESS : 0) };
  });
  return scored
    .filter(({ score }) => score >= MIN_LIKENESS)
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_SOURCES)
    .map(({ source }) => source);
}

/** Whether a call's result is one that its caller should test for null. */
import type { Basis } from "../../base/core/basis.js";
import { contains, textOf, type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import { codeOf } from "../../frontend/syntax/code.js";
import type { Analyzer } from "../analyzer.js";
import { NO_DEMAND } from "../domain/demand.js";
import type { Evidence } from "../domain/events.js";
import type { Origin } from "../domain/observed.js";
import { allows, isNull } from "../domain/range.js";
import { callsInFile, callsInRepository, type CallSite } from "./habits.js";

const MIN_TESTS = 3;
const MIN_SHARE = 0.85;
/** Where nothing but the callers shows that a result may be null, there must be more of them, and nine in ten must test it. */
const MIN_TESTS_ALONE = 5;

export interface NullResult {
  /** The function or macro that the author called. */
  by: string;
  /** "outside": it depends on what the program cannot know, as whether a file exists. */
  cause: "out-of-memory" | "outside" | "other";
  basis: Basis;
  evidence: Evidence[];
}

export function calledName({ call, span }: Origin): string {
  return span.macro ?? call?.callee.name ?? "dynamic_cast";
}

/** What shows that the result may be null, apart from the callers. */
export function nullResultOf(analyzer: Analyzer, origin: Origin): NullResult | undefined {
  const { call } = origin;
  const by = calledName(origin);
  const isLock = call?.callee.name === "lock" && call.receiver?.type.name === "weak_ptr";
  if (!call || isLock) return { by, cause: isLock ? "outside" : "other", basis: "model", evidence: [] };
  const { model, bodies } = call.callee;
  if (model) {
    const isSearch = model.returnsInto !== undefined || model.advances !== undefined;
    const cause =
      model.returnsNull === "out-of-memory"
        ? "out-of-memory"
        : isSearch || !/^(f?d?open|opendir|popen|(secure_)?getenv|get(pw|gr|host)\w+)/.test(model.name)
          ? "other"
          : "outside";
    return isSearch && findsTerminator(call) ? undefined : { by, cause, basis: "model", evidence: [] };
  }
  if (!bodies.some((body) => /NULL|nullptr|alloc|dup\b/.test(codeOf(body)))) return undefined;
  const summary = analyzer.summaryOf(bodies, NO_DEMAND);
  const found = summary?.cases.find(
    ({ result, condition }) =>
      (isNull(result.range) || (result.kind === "owner" && allows(result.range, 0))) &&
      // Null for null is a courtesy, and no failure.
      ![...condition].some(([{ kind }, range]) => kind === "parameter" && isNull(range)),
  );
  if (!summary || !found) return undefined;
  const allocates = summary.cases.some(({ result }) => result.kind === "owner");
  const span = found.at ?? (bodies[0] as Definition).nameSpan;
  const evidence = [{ span, note: `\`${call.callee.name}\` may return null` }];
  return { by, cause: allocates && /alloc|dup/i.test(by) ? "out-of-memory" : "other", basis: "body", evidence };
}

function findsTerminator({ args: [, wanted] }: CallInstruction): boolean {
  return wanted?.value.kind === "constant" && wanted.value.value === 0;
}

/** The result, if the code of `caller`'s project takes it as a duty to test it. `isSuspect` is asked once that is likely. */
export function resultToTest(
  analyzer: Analyzer,
  caller: Definition,
  origin: Origin,
  isSuspect: (result: NullResult) => boolean,
): NullResult | undefined {
  const name = calledName(origin);
  if (!/^\w+$/.test(name)) return undefined;
  const others = (calls: CallSite[]): CallSite[] => calls.filter(({ span }) => !overlaps(span, origin.span));
  const near = others(callsInFile(caller.file, name));
  const tested = (calls: CallSite[]): CallSite[] => calls.filter(({ isTested }) => isTested);
  const untested = near.length - tested(near).length;
  if (untested > 1 && tested(near).length < MIN_SHARE * near.length) return undefined;
  const isUnanimous = near.length >= MIN_TESTS_ALONE && untested <= Math.floor(near.length / (2 * MIN_TESTS_ALONE));
  // A body that speaks of null has had its say.
  const isSeen = origin.call?.callee.bodies.some((body) => /NULL|nullptr/.test(codeOf(body)));
  const result =
    nullResultOf(analyzer, origin) ??
    (isUnanimous && !isSeen ? { by: name, cause: "other", basis: "callers", evidence: [] } : undefined);
  // A project that tests allocations as a rule may still have tools and tests that do not.
  if (!result || (result.cause === "out-of-memory" && untested > tested(near).length) || !isSuspect(result))
    return undefined;
  const isRule = (calls: CallSite[]): boolean => tested(calls).length >= Math.max(MIN_TESTS, MIN_SHARE * calls.length);
  const far = isUnanimous
    ? []
    : callsInRepository(analyzer.program, name).filter(({ span }) => span.file !== caller.span.file);
  const all = [...near, ...far];
  const [example] = tested(all);
  if (!example || !isRule(all))
    return result.cause === "outside" && tested(all).length === all.length ? result : undefined;
  const note = `${tested(all).length} of ${all.length} other calls of \`${name}\` test the result. This is one of them`;
  return { ...result, evidence: [...result.evidence, { span: example.span, note }] };
}

function overlaps(a: Span, b: Span): boolean {
  return contains(b, a) || (contains(a, b) && textOf(a) !== "");
}

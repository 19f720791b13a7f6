/** Ownership where no body shows it: what the function's own releases, and the repository's other callers, suggest. */
import type { Basis } from "../core/basis.js";
import { ANY_FAMILY, type FunctionModel } from "../core/model.js";
import { HELD_SLOT, type CallInstruction } from "../ir/ir.js";
import { type Callee } from "../sema/callees.js";
import { suggestsAcquisition, suggestsAllocator, suggestsRelease, wordsOf } from "../sema/naming.js";
import type { Program } from "../sema/program.js";
import { usualReleaser } from "../sema/usage.js";
import type { Bound } from "./arguments.js";
import { collectLost, holdsTracked } from "./ownership.js";
import { NONZERO, NULL } from "./range.js";
import type { Presumption, ReleaseHint } from "./release-hints.js";
import { owned, type Evidence } from "./resource.js";
import { Interest, interestAt, type Run } from "./run.js";
import type { State } from "./state.js";
import type { Value } from "./values.js";

const HEAP_FUNCTION = /^(.*?)(malloc|calloc|strn?dup|realloc|free)$/;

/** An allocator behind a function pointer is believed when the repository also calls its twin. */
export function heapModel({ index }: Program, { callee, args, source }: CallInstruction): FunctionModel | undefined {
  if (callee.bodies.length > 0 || callee.isMethod || !(suggestsAllocator(callee.name) || suggestsRelease(callee.name)))
    return undefined;
  // A macro may be all that the repository's functions ever write.
  const [, prefix, verb] = HEAP_FUNCTION.exec(source.span.macro ?? "") ?? HEAP_FUNCTION.exec(callee.name) ?? [];
  if (!prefix || index.filesCalling(`${prefix}free`).length === 0 || index.filesCalling(`${prefix}malloc`).length === 0)
    return undefined;
  const [allocates, releases] = [{ family: ANY_FAMILY }, { family: ANY_FAMILY, argument: 0 }];
  const { name } = callee;
  if (verb === "free") return args.length === 1 ? { name, releases } : undefined;
  const takesHeap = verb !== "realloc" && !verb?.endsWith("dup") && args[0] !== undefined && args[0].type.pointers > 0;
  return takesHeap ? undefined : verb === "realloc" ? { name, allocates, releases } : { name, allocates };
}

/** A function that is named like a release may only empty what it is given. */
function keepsItsArgument(run: Run, { isStruct, callee, position }: ReleaseHint): boolean {
  const summary =
    callee && !isStruct && position !== undefined
      ? run.analyzer.summaryOf(run, callee, interestAt(position, Interest.release))
      : undefined;
  const argument = run.values.parameter(position ?? 0);
  return (
    summary !== undefined &&
    !summary.exits.some(({ released, escaped }) => released.has(argument) || escaped.has(argument))
  );
}

/** Text that the caller may change is mostly the caller's to release. */
function givesText({ returns }: Callee): boolean {
  return returns.name === "char" && returns.pointers === 1 && !returns.isConst;
}

function groundsOf(
  run: Run,
  { callee }: CallInstruction,
  { variable, hint, fillsStruct }: Presumption,
): { releaser: string; basis: Basis; evidence: Evidence } | undefined {
  const { name } = variable;
  const isGetter =
    wordsOf(callee.name).includes("get") &&
    callee.bodies.length + run.program.index.macros(callee.name).length > 0 &&
    !suggestsAcquisition(callee.name);
  if (hint && ((isGetter && !hint.isRemoved) || keepsItsArgument(run, hint))) return undefined;
  if (hint?.isRemoved)
    return {
      releaser: hint.releaser,
      basis: "base",
      evidence: { span: variable.span, note: `before this change, \`${name}\` was released with \`${hint.releaser}\`` },
    };
  if (hint)
    return {
      releaser: hint.releaser,
      basis: "other-path",
      evidence: { span: hint.span, note: `this function releases \`${name}\` elsewhere, with \`${hint.releaser}\`` },
    };
  const habit =
    callee.bodies.length === 0 || suggestsAcquisition(callee.name) || givesText(callee) || fillsStruct
      ? usualReleaser(run.program, callee.name)
      : undefined;
  const note =
    habit &&
    `${habit.released} of ${habit.callers} callers of \`${callee.name}\` pass what it gives to \`${habit.releaser}\``;
  return habit && note
    ? { releaser: habit.releaser, basis: "callers", evidence: { span: habit.example, note } }
    : undefined;
}

/** Makes an owner of what a call gave, if there are grounds to, and the callee's summary has not said otherwise. */
export function applyPresumption(
  run: Run,
  state: State,
  call: CallInstruction,
  args: Bound[],
  result: Value | undefined,
): State[] {
  const presumption = run.options.presumptions.get(call);
  const given = presumption && (presumption.argument === undefined ? result : args[presumption.argument]?.value);
  if (!presumption || !given) return [state];
  const isStruct = presumption.fillsStruct === true || presumption.hint?.isStruct === true;
  const target = isStruct ? given.field(HELD_SLOT) : given;
  const current = state.cells.get(target);
  const summary = run.summaries.get(call);
  const isExplained = isStruct
    ? holdsTracked(run, state, given)
    : current
      ? current.kind !== "fresh" || state.objects.has(current)
      : summary !== undefined;
  // A callee that sometimes gives back what it was given makes an owner only sometimes.
  const isMixed =
    summary?.exits.some(({ result: returned }) => returned.kind === "input") && presumption.argument === undefined;
  const grounds =
    isExplained || isMixed || (summary?.registersResult && presumption.argument === undefined)
      ? undefined
      : groundsOf(run, call, presumption);
  if (!grounds) return [state];

  const { source, callee } = call;
  const argument = presumption.argument === undefined ? undefined : args[presumption.argument]?.source;
  const acquisition = run.acquisition(source, "presumed", () => ({
    source,
    by: callee.name,
    family: ANY_FAMILY,
    basis: grounds.basis,
    evidence: [grounds.evidence],
    argument,
    presumedReleaser: grounds.releaser,
  }));
  const status =
    argument && result && !call.isIgnored && callee.returns.pointers === 0 ? state.peek(result) : undefined;
  const failed = state.clone();
  const succeeds = /^_?bool/i.test(callee.returns.name) ? NONZERO : NULL;
  const paths = status && failed.constrain(status, succeeds === NULL ? NONZERO : NULL) ? [failed] : [];
  if (status && !state.constrain(status, succeeds)) return paths;
  if (status) run.checked.add(acquisition);
  // Its initializer may have pointed it at itself, which gives nothing away.
  if (isStruct) run.exposed.delete(given);
  const value = run.allocate(state, acquisition);
  state.objects.set(value, owned(acquisition, !presumption.fillsStruct));
  state.cells.set(target, value);
  if (current) state.constrain(value, state.rangeOf(current));
  collectLost(run, state, "overwrite", source.span);
  return [...paths, state];
}

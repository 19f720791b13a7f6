/** What a function's own releases suggest about the calls that fill its locals. */
import { isDefined } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import {
  blocksOf,
  callsOf,
  instructionsOf,
  type Argument,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { codeOf, tokenCountOf } from "../../frontend/syntax/code.js";
import { calleeName, spell } from "../../frontend/syntax/walk.js";
import { sketchOf } from "../summary/sketch.js";
import {
  sharesPrefix,
  suggestsAcquisition,
  suggestsFilling,
  suggestsKeeping,
  suggestsLoading,
  suggestsLookup,
  suggestsRelease,
  suggestsSize,
  wordsOf,
} from "./naming.js";

const MAX_CONSUMER_TOKENS = 110;

export interface ReleaseHint {
  variable: Variable;
  releaser: string;
  callee: Callee | undefined;
  span: Span;
  /** The release takes the variable's address: it is a struct that holds something. */
  isStruct: boolean;
  /** Among the callee's inputs, when the pointer itself is passed. */
  position: number | undefined;
  /** The calls that gave the variable a value, or were given its address, as `provenanceOf` has them. */
  fillers?: ReadonlySet<string>;
  /** The unchanged callees that were given the variable before this release. */
  borrowers?: ReadonlySet<string>;
  /** It counts as removed although the function has a release of its own. */
  outranksOwn?: boolean;
}

/** The releases of locals that a function's text holds, by the variable's name. */
export type ReleaseHints = ReadonlyMap<string, ReleaseHint>;

/** A call that gives a local something which may need releasing. */
export interface Presumption {
  variable: Variable;
  /** The call adds to a struct, which holds memory from then on. */
  fillsStruct?: boolean;
  /** The argument that receives the object, if the result does not. */
  argument: number | undefined;
  /** Without one, only the repository's habits can make the local an owner. */
  hint: (ReleaseHint & { isRemoved: boolean }) | undefined;
}

export function variableIn(operand: Operand | undefined): Variable | undefined {
  const address = operand?.kind === "load" ? operand.address : operand;
  return address?.kind === "variable" ? address.variable : undefined;
}

/** With several arguments, what is released comes before its size, or after its allocator. */
function releasedArgument({ callee, args, receiver }: CallInstruction): Argument | undefined {
  if (args.length <= 1) return args[0] ?? receiver;
  if (!/free|destroy|release|unref/i.test(callee.name)) return undefined;
  if (args.slice(1).every(({ type }) => categoryOf(type) === "scalar" && /int|size|long|unsigned/.test(type.name)))
    return args[0];
  return args.length === 2 && args[1]?.type.pointers === 1 && !args[1].type.isConst ? args[1] : undefined;
}

/** A short function that uses its one argument up, as `emit(report)` does that prints it and then calls `report_free`. */
function endsInRelease(step: Instruction): boolean {
  const [body, other] = step.kind === "call" && step.args.length === 1 && step.isIgnored ? step.callee.bodies : [];
  if (!body || other || tokenCountOf(body) > MAX_CONSUMER_TOKENS) return false;
  const { parameters, calls } = sketchOf(body);
  const [given, second] = calls.at(-1)?.args ?? [];
  const isOwn = given?.kind === "place" && !given.field && !given.isIndirect && given.root === parameters[0];
  return isOwn && !second && suggestsRelease(calls.at(-1)?.name ?? "");
}

export function releaseHints(ir: FunctionIR): [string, ReleaseHint][] {
  return instructionsOf(ir).flatMap((step): [string, ReleaseHint][] => {
    if (step.kind !== "call" && step.kind !== "delete") return [];
    const { model, name } = step.kind === "call" ? step.callee : { model: undefined, name: "delete" };
    if (
      model
        ? !model.releases || model.allocates
        : !suggestsRelease(name) && !["put", "drop"].includes(wordsOf(name).at(-1) ?? "") && !endsInRelease(step)
    )
      return [];
    // `owner->release()` gives its object up to whoever takes the result.
    if (step.kind === "call" && step.receiver && name === "release" && !step.isIgnored) return [];
    const pointer = step.kind === "delete" ? step.pointer : releasedArgument(step);
    const variable = variableIn(pointer?.value);
    const isAddress = pointer?.value.kind === "variable";
    if (variable?.role !== "local" || (isAddress && pointer.source.kind !== "unary")) return [];
    const isStruct = isAddress && variable.type.pointers === 0;
    const position =
      step.kind === "call" && !isAddress
        ? [step.receiver, ...step.args].filter(isDefined).indexOf(pointer as Argument)
        : undefined;
    return [
      [
        variable.name,
        {
          variable,
          releaser: name,
          callee: step.kind === "call" ? step.callee : undefined,
          span: step.source.span,
          isStruct,
          position,
        },
      ],
    ];
  });
}

function mayBeHandle({ role, type }: Variable, isReleased: boolean): boolean {
  if (role !== "local") return false;
  return (
    categoryOf(type) === "pointer" ||
    (isReleased &&
      !type.record &&
      !/int|long|short|size|char|bool|signed/.test(type.name) &&
      ["scalar", "unknown"].includes(categoryOf(type)))
  );
}

/** The calls that may give a local an owner although no body shows it. `removed` has the releases that the base had. */
export function presumeOwners(ir: FunctionIR, removed: ReleaseHints): Map<CallInstruction, Presumption> {
  const own = new Map(releaseHints(ir).map(([, hint]) => [hint.variable, hint]));
  const hintFor = (variable: Variable): Presumption["hint"] => {
    const old = removed.get(variable.name);
    if (old?.outranksOwn) return { ...old, isRemoved: true };
    const hint = own.get(variable) ?? old;
    return hint && { ...hint, isRemoved: !own.has(variable) };
  };
  const releasers = new Set([...own.values(), ...removed.values()].map(({ releaser }) => releaser));
  const presumptions = new Map<CallInstruction, Presumption>();
  const started = new Set<Variable>();
  for (const { instructions } of blocksOf(ir)) {
    instructions.forEach((call, at) => {
      if (call.kind !== "call" || call.form !== "function" || call.callee.model || suggestsRelease(call.callee.name))
        return;
      const { name, bodies } = call.callee;
      // `put` may mean either, and one function does not both fill and release.
      if (releasers.has(name)) return;
      const next = instructions[at + 1];
      const isAssigned =
        next?.kind === "assign" &&
        next.target.kind === "variable" &&
        call.result &&
        variableIn(next.value) === variableIn(call.result);
      const filled = call.args.map(({ value }) => (value.kind === "variable" ? value.variable : undefined));
      const [first] = filled;
      if (first && isFilledBy(ir, first, name, hintFor(first))) {
        started.add(first);
        return void presumptions.set(call, { variable: first, argument: 0, hint: hintFor(first), fillsStruct: true });
      }
      const isHandle = (variable: Variable | undefined): boolean =>
        variable !== undefined &&
        !hintFor(variable)?.isStruct &&
        mayBeHandle(variable, hintFor(variable) !== undefined);
      const isNewStruct = (variable: Variable | undefined): boolean => {
        const hint = variable && !started.has(variable) ? hintFor(variable) : undefined;
        return (
          hint !== undefined && hint.isStruct && (hint.isRemoved || (bodies.length === 0 && suggestsAcquisition(name)))
        );
      };
      const assigned = isAssigned ? variableIn(next.target) : undefined;
      const argument = isHandle(assigned)
        ? undefined
        : filled.findLastIndex((variable) => isHandle(variable) || isNewStruct(variable));
      const variable = argument === undefined ? assigned : filled[argument];
      for (const given of filled) if (given) started.add(given);
      const hint = variable && hintFor(variable);
      const isAsBefore = !hint?.isRemoved || hint.fillers?.has(hint.isStruct ? name : provenanceOf(ir, call));
      // A getter is tried first, and what the function releases is what it makes when that fails.
      if (assigned && wordsOf(name).includes("get") && isRefilled(ir, assigned, call)) return;
      if (hint && !hint.isRemoved && !suggestsAcquisition(name) && isTakenOutFirst(ir, hint)) return;
      if (
        variable &&
        isAsBefore &&
        (!suggestsLookup(name) ||
          suggestsAcquisition(name) ||
          (hint && suggestsLoading(name)) ||
          (hint && argument !== undefined && !unlinks(ir)))
      )
        presumptions.set(call, { variable, argument, hint });
    });
  }
  return presumptions;
}

/** A call, and where the objects that it is given come from. What a graph makes may die with it, once that is a local copy. */
export function provenanceOf(ir: FunctionIR, { callee, receiver, args }: CallInstruction): string {
  const owners = [receiver, ...args].flatMap((given) => {
    const variable = given?.source.kind === "unary" ? undefined : variableIn(given?.value);
    const isObject =
      variable &&
      categoryOf(variable.type) !== "scalar" &&
      variable.type.base !== "string" &&
      variable.type.name !== "char";
    return isObject && variable.role !== "temporary" ? [variable] : [];
  });
  const originsOf = (variable: Variable): string[] =>
    instructionsOf(ir).flatMap((step) =>
      step.kind === "assign" &&
      step.target.kind === "variable" &&
      step.target.variable === variable &&
      step.value.kind === "load"
        ? [spell(step.value.source)]
        : [],
    );
  return [
    callee.name,
    ...owners.map((owner) => `${owner.role} ${owner.type.name} ${owner.type.pointers} ${originsOf(owner).join()}`),
  ].join("\n");
}

function isRefilled(ir: FunctionIR, variable: Variable, { source }: CallInstruction): boolean {
  return blocksOf(ir).some(({ instructions }) =>
    instructions.some(
      (step) =>
        step.kind === "assign" &&
        variableIn(step.target) === variable &&
        step.target.kind === "variable" &&
        step.span.start > source.span.end &&
        step.value.kind === "load" &&
        step.value.source.kind === "call" &&
        suggestsAcquisition(calleeName(step.value.source.callee)),
    ),
  );
}

/** What is taken out of a container before its release was the container's, and the call that gave it only looked it up. */
function isTakenOutFirst({ definition }: FunctionIR, { variable, callee, position }: ReleaseHint): boolean {
  const gives = (verbs: string, body: Definition, name = ""): boolean =>
    /^\w+$/.test(name) && new RegExp(`_(${verbs})\\([^;]*,${name}[,)]`).test(codeOf(body));
  const takesOut = (body: Definition, name: string | undefined): boolean => gives("REMOVE|DEL|DELETE", body, name);
  if (gives("INSERT\\w*|ADD\\w*", definition, variable.name)) return false;
  return (
    takesOut(definition, variable.name) ||
    (callee?.bodies.some((body) => takesOut(body, sketchOf(body).parameters[position ?? -1])) ?? false)
  );
}

/** What such a function looks up and releases, it has first taken out of its table. */
function unlinks(ir: FunctionIR): boolean {
  return callsOf(ir).some(({ callee }) => /remove|erase|unlink|del|pop/i.test(callee.name));
}

/** Whether `text_append(&local, ...)` leaves the local holding memory that only its releaser gives back. */
function isFilledBy(ir: FunctionIR, variable: Variable, callee: string, hint: ReleaseHint | undefined): boolean {
  const isPlainStruct =
    variable.role === "local" && !ir.isCpp && categoryOf(variable.type) === "record" && !variable.cleanup;
  if (!isPlainStruct || !suggestsFilling(callee) || (hint && !sharesPrefix(callee, hint.releaser))) return false;
  const isMember = (operand: Operand): boolean =>
    operand.kind === "load" &&
    operand.address.kind === "field" &&
    variableIn(operand.address.base) === variable &&
    !suggestsSize(operand.address.name);
  const takesMemory = ({ callee: { name, returns, signature, model }, args }: CallInstruction): boolean =>
    args.some(({ value }, at) =>
      isMember(value)
        ? model
          ? model.releases !== undefined
          : !signature?.parameters[at]?.type.isConst && (suggestsKeeping(name) || suggestsRelease(name))
        : variableIn(value) === variable && returns.pointers > 0 && !returns.isConst,
    );
  const isCopiedOut = blocksOf(ir).some(({ instructions }) =>
    instructions.some((step) => step.kind === "assign" && isMember(step.value)),
  );
  return !isCopiedOut && !callsOf(ir).some(takesMemory);
}

/** What one function does with fields, on whichever path. Calls are judged by their contracts. */
import { cached, isDefined } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { ANY_FAMILY } from "../../base/core/model.js";
import type { Span } from "../../base/core/source.js";
import {
  instructionsOf,
  type Argument,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
} from "../../frontend/ir/ir.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isContainer } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Analyzer } from "../analyzer.js";
import { demandAt, Level } from "../domain/demand.js";
import type { Release, Releaser } from "../domain/events.js";
import { Contracts } from "./contract-for.js";
import { isRow } from "./contract.js";
import { flowsIn, type Field, type Flow } from "./field-flow.js";
import { isSeenToTake } from "./from-declaration.js";
import { suggestsEnding, suggestsRelease } from "./naming.js";

type Action =
  /** For a struct that lies in the field, a release of what it holds. */
  | { kind: "release"; release: Release }
  /** It gets the result of a call or of `new`. */
  | { kind: "fill"; source: Expression }
  /** "share": it goes somewhere that may keep it, or to the caller. "lend": it goes to a callee that does not. */
  | { kind: "share" | "lend" | "write" };

export type FieldUse = Action & Site;
export type FieldRelease = Extract<FieldUse, { kind: "release" }>;
export type FieldFill = Extract<FieldUse, { kind: "fill" }>;

interface Site {
  field: Field;
  isElement: boolean;
  span: Span;
}

const SHARE: Action = { kind: "share" };

/** Judging a call may read its callee, so only what is wanted is judged. */
export type Wanted = (field: Field, span: Span, step: Instruction) => boolean;

const flowsOfFunction = memoize((ir: FunctionIR) => flowsIn(instructionsOf(ir)));
const stepsByField = new WeakMap<FunctionIR, Map<string, Set<Instruction>>>();

/** With a `name`, only fields of that name can be wanted. A function that names many is then read once for all. */
export function usesIn(analyzer: Analyzer, ir: FunctionIR, wanted: Wanted, name?: string): FieldUse[] {
  if (name === undefined) return usesAmong(analyzer, ir, instructionsOf(ir), wanted);
  const steps = cached(stepsByField, ir, () => {
    const byName = new Map<string, Set<Instruction>>();
    // Nothing is wanted, so nothing is judged and no revision is read.
    usesAmong(analyzer, ir, instructionsOf(ir), (field, _, step) => {
      cached(byName, field.name, () => new Set<Instruction>()).add(step);
      return false;
    });
    return byName;
  });
  return usesAmong(analyzer, ir, [...(steps.get(name) ?? [])], wanted);
}

function usesAmong(analyzer: Analyzer, ir: FunctionIR, steps: Instruction[], wanted: Wanted): FieldUse[] {
  const flowsOf = flowsOfFunction(ir);
  return steps.flatMap((step) => {
    if (step.kind === "enter-loop") return [];
    const span = "span" in step ? step.span : step.source.span;
    // With `isPlace` the operand is an address, so the field's value stands for what it points to.
    const on = (operand: Operand, judge: (flow: Flow) => Action, isPlace = false): FieldUse[] =>
      flowsOf(operand)
        .filter(({ field }) => wanted(field, span, step))
        .map((flow) => ({
          ...judge(flow),
          field: flow.field,
          isElement: flow.level === "element" || (isPlace && flow.level === "value"),
          span,
        }));
    const share = (operand: Operand): FieldUse[] => on(operand, () => SHARE);
    switch (step.kind) {
      case "assign": {
        const { target, value } = step;
        // The names of a structured binding are not followed.
        if (target.kind === "variable" && target.variable.role === "local" && !target.variable.name)
          return share(value);
        // A reference into what a field points to does not give the caller the pointer.
        if (target.kind === "variable")
          return target.variable === ir.result ? on(value, () => SHARE, ir.result.type.reference !== "") : [];
        const source = value.kind === "load" && ["call", "new"].includes(value.source.kind) ? value.source : undefined;
        return [...share(value), ...on(target, () => (source ? { kind: "fill", source } : { kind: "write" }), true)];
      }
      case "escape":
        return share(step.value);
      case "closure":
        return step.captures.flatMap(({ variable }) => share({ kind: "variable", variable }));
      case "delete": {
        const brackets = step.isArray ? "[]" : "";
        const releaser: Releaser = {
          name: `delete${brackets}`,
          family: `new${brackets}`,
          basis: "model",
          evidence: [],
        };
        const release = { releaser, source: step.source, pointer: step.pointer.source };
        return on(step.pointer.value, () => ({ kind: "release", release }));
      }
      case "call":
        return inputsOf(step).flatMap((input) =>
          on(input.value, ({ level }) => actionOn(analyzer, ir, step, input, level === "address")),
        );
      default:
        return [];
    }
  });
}

function inputsOf({ receiver, args }: CallInstruction): Argument[] {
  return [receiver, ...args].filter(isDefined);
}

function actionOnStandard({ callee, receiver }: CallInstruction, input: Argument): Action {
  const role = METHOD_ROLES.get(callee.name) ?? "";
  if (input === receiver)
    return { kind: role === "swap" ? "share" : ["refill", "erase", "pop"].includes(role) ? "write" : "lend" };
  const copiesText = receiver && (categoryOf(receiver.type) === "string" || receiver.type.name.endsWith("stream"));
  return { kind: copiesText || categoryOf(input.type) === "scalar" || role === "iterator" ? "lend" : "share" };
}

/** With `isAddress`, the callee gets the field itself. */
function actionOn(
  analyzer: Analyzer,
  ir: FunctionIR,
  call: CallInstruction,
  input: Argument,
  isAddress: boolean,
): Action {
  const { callee, form, source, receiver } = call;
  if (form === "standard" || (form === "construct" && callee.bodies.length === 0)) return actionOnStandard(call, input);
  const { program, values } = analyzer;
  const position = inputsOf(call).indexOf(input);
  const isSlot = isAddress ? input.type.pointers > 1 : input !== receiver && takesReference(analyzer, call, input);
  const isEmbedded = isAddress && !isSlot;
  const contract = new Contracts(
    { program, values, ir, removed: new Map() },
    { summaryOf: ({ bodies }, demand) => analyzer.summaryOf(bodies, demand) ?? "too-long" },
    new Map(),
  ).contractFor(call, () => demandAt(position, isAddress || isSlot ? Level.contents : Level.fate));
  const { cases } = contract.summary;
  const formal = values.parameter(position);
  const held = isSlot ? formal.content : formal;
  const release = (releaser: Releaser): Action => ({
    kind: "release",
    release: { releaser: { ...releaser, name: callee.name }, source, pointer: input.source },
  });
  const seen = cases
    .flatMap(({ invalidates }) => [...invalidates])
    .find(([value]) => value === held || (isEmbedded && value.origin === formal))?.[1];
  // What is emptied and set up again, as a growing buffer is, still has to be released.
  const refills = cases.some(({ writes }) => isEmbedded && [...writes.values()].some(({ kind }) => kind === "owner"));
  if (seen && !refills) return release(seen);
  if (isMethodOf(call, input)) return { kind: "lend" };
  const isLostSightOf = cases.some(
    ({ retains, havocs }) => retains.has(formal) || (isAddress && havocs.some(({ origin }) => origin === formal)),
  );
  const isOpen = isLostSightOf || contract.basis === undefined;
  if (isOpen && suggestsRelease(callee.name))
    return release({ name: callee.name, family: ANY_FAMILY, basis: "name", evidence: [] });
  const isHandedBack = cases.some(({ result }) => result.kind === "input" && result.value.root === held);
  if (isHandedBack || isSeenToTake(contract.summary, held) || (isRow(contract) && isLostSightOf)) return SHARE;
  // A summary does not speak of the elements that a loop reaches.
  const isRange =
    isContainer(input.type) || categoryOf(input.type) === "iterator" || (!isAddress && input.type.pointers > 1);
  if (isRange) return SHARE;
  const { keeping, access } = contract.handlings[position] ?? {};
  const isBorrowed =
    input === receiver ||
    (isEmbedded ? !suggestsEnding(callee.name) : access === "printed" || keeping?.startsWith("borrows"));
  return { kind: isOpen && !isBorrowed ? "share" : "lend" };
}

/** As `queue_push(queue, item)` and `queue_foreach(queue, visit)` are, which keep anything but the queue itself. */
function isMethodOf({ callee: { name, bodies }, args }: CallInstruction, input: Argument): boolean {
  const isOwn =
    input === args[0] && args.length > 1 && input.type.record && name.startsWith(`${input.type.record.name}_`);
  return (
    Boolean(isOwn) &&
    bodies.length > 0 &&
    !suggestsEnding(name) &&
    /_(push|add|insert|find|lookup|get|for_?each)/.test(name)
  );
}

function takesReference({ program }: Analyzer, { callee, args }: CallInstruction, input: Argument): boolean {
  return Boolean(
    input.address && !callee.model && program.callees.parameterType(callee, args.indexOf(input))?.reference,
  );
}

/** A cheap test of whether a call may free anything, or with `field` what lies in a field of that name. */
export function mayFree({ footprints }: Analyzer, { callee }: CallInstruction, field?: string): boolean {
  if (callee.model) return field === undefined && (callee.model.releases ?? callee.model.clears) !== undefined;
  if (callee.bodies.length === 0) return suggestsRelease(callee.name) || suggestsEnding(callee.name);
  return callee.bodies.some((body) => {
    const { parameters, pointees, replaced, abandoned } = footprints.frees(body);
    return field === undefined
      ? parameters.size + pointees.size + replaced.size + abandoned.size > 0
      : replaced.has(field) || abandoned.has(field);
  });
}

/** Which calls are worth a summary. Following every call would read the whole repository for each review. */
import { cached } from "../core/collections.js";
import { type Definition } from "../index/definition.js";
import type { CallInstruction } from "../ir/ir.js";
import type { Callee } from "../sema/callees.js";
import {
  suggestsAcquisition,
  suggestsEnding,
  suggestsFailure,
  suggestsKeeping,
  suggestsLink,
  suggestsRelease,
} from "../sema/naming.js";
import type { Program } from "../sema/program.js";
import { categoryOf, isObject, type Type } from "../sema/type.js";
import type { Bound } from "./arguments.js";
import { holdsTracked } from "./ownership.js";
import { Interest, interestAt, type Run } from "./run.js";
import type { State } from "./state.js";

/** Bodies up to this many bytes are cheap enough to follow on a slight chance. */
const SMALL_BODY = 700;
/** Such a body without parameters is mostly a feature switch. */
const TINY_BODY = 40;
const RELEASE_WORD = /free|delete|destroy|release|close|clean/i;
const MAX_EXIT_DEPTH = 2;
const MAX_NAMESAKES = 3;
const MAX_FOLLOWED_PARAMETERS = 15;

/** The interest in each argument, packed as `RunOptions.interest` has it. */
export function interestIn(run: Run, state: State, callee: Callee, inputs: Bound[], pack: number | undefined): number {
  if (callee.bodies.length === 0) return 0;
  const levels = inputs.map((input) => levelOf(run, state, callee, input));
  if (pack !== undefined) levels.push(Math.max(Interest.none, ...levels.splice(pack)));
  return levels.reduce((bits, level, at) => (at < MAX_FOLLOWED_PARAMETERS ? bits | interestAt(at, level) : bits), 0);
}

function mayHoldPointer(run: Run, type: Type, isByReference: boolean): boolean {
  const pointers = type.pointers + Number(isByReference);
  if (pointers !== 1) return pointers > 1;
  return type.base === "record"
    ? !run.ir.isCpp
    : type.base === "scalar" && type.name.endsWith("_t") && !/int|size/.test(type.name);
}

const releasing = new WeakMap<Definition, boolean>();

function speaksOfRelease(body: Definition): boolean {
  return cached(releasing, body, () => RELEASE_WORD.test(body.text.slice(body.text.indexOf("{"))));
}

function isSmallReleaser(body: Definition): boolean {
  return body.text.length < SMALL_BODY && speaksOfRelease(body);
}

function levelOf(run: Run, state: State, callee: Callee, { value, argument, parameter, isByReference }: Bound): number {
  const { name, bodies } = callee;
  if (value.kind === "constant" || value.kind === "literal" || value.passesThrough("inside")) return Interest.none;
  if (holdsTracked(run, state, value)) return Interest.contents;
  const status = state.objects.get(value.root)?.status;
  const inherited = status === "escaped" ? Interest.none : run.interestOf(value);
  const isReadOnly = parameter?.isConst && parameter.pointers <= 1;
  const mayFill = !isReadOnly && mayHoldPointer(run, argument.type, isByReference);
  if (value.root.kind === "variable")
    return mayFill
      ? Interest.contents
      : run.options.isRoot && !isByReference && bodies.some(isSmallReleaser)
        ? Interest.release
        : Interest.none;
  if (value.depth === 0 && inherited === Interest.contents && (value.kind === "parameter" || mayFill)) return inherited;
  if (value.kind === "field" && mayFill && argument.type.pointers > 1 && (run.options.isRoot || status === "owned"))
    return Interest.contents;
  const isAnswerable = status === "owned" || status === "ended" || (value.depth === 0 && inherited >= Interest.fate);
  if (isAnswerable && (value.kind !== "field" || suggestsLink(value.name) || suggestsKeeping(name)))
    return Interest.fate;
  const isPointer = argument.type.pointers > 0 || argument.type.name === "" || isByReference;
  const isWanted =
    run.options.isRoot ||
    (value.depth === 0 ? inherited > Interest.none : value.depth === 1 && inherited === Interest.contents);
  if (!isPointer || !isWanted || isReadOnly) return Interest.none;
  const isNominated = suggestsRelease(name) || suggestsEnding(name);
  const mayRelease = isNominated ? bodies.some(speaksOfRelease) : !isByReference && bodies.some(isSmallReleaser);
  return mayRelease ? Interest.release : Interest.none;
}

function hasReferenceMember(type: Type | undefined): boolean {
  const record = type?.record;
  return record?.fields.some((field) => record.declarationOf(field).type.reference !== "") ?? false;
}

/** Whether a call whose arguments do not matter is still followed, for its result or to see if it returns. */
export function isWorthFollowing(run: Run, call: CallInstruction): boolean {
  return call.callee.bodies.length > 0 && cached(run.worthFollowing, call, () => mayTellSomething(run, call));
}

/** Whether the body throws, or calls something that never returns, as a project's own checking function does. */
function mayEndProgram(program: Program, body: Definition, depth: number): boolean {
  const { models, index } = program;
  const names = body.text.slice(body.bodyStart - body.span.start).match(/\w+(?=\s*\()|\bthrow\b/g) ?? [];
  const isSmall = ({ text }: Definition): boolean => text.length < SMALL_BODY;
  return names.some(
    (name) =>
      name === "throw" ||
      models.find(name)?.neverReturns ||
      models.find(name)?.neverReturnsIf ||
      (depth > 0 &&
        [...index.macros(name), ...index.globals(name)]
          .slice(0, MAX_NAMESAKES)
          .some(
            (inner) => /noreturn/i.test(inner.text) || (isSmall(inner) && mayEndProgram(program, inner, depth - 1)),
          )),
  );
}

function mayTellSomething(run: Run, { callee, args, isIgnored, form, receiver }: CallInstruction): boolean {
  const { name, returns, bodies } = callee;
  const isSmall = bodies.every(({ span }) => span.end - span.start < SMALL_BODY);
  const isConstant =
    args.length === 0 && !callee.isMethod && bodies.every(({ span, bodyStart }) => span.end - bodyStart < TINY_BODY);
  const mayExit = (): boolean => bodies.some((body) => mayEndProgram(run.program, body, isSmall ? MAX_EXIT_DEPTH : 0));
  if (suggestsFailure(name) ? isSmall || mayExit() : isSmall && isIgnored && mayExit()) return true;
  if (isConstant && !isIgnored) return true;
  if (form === "construct")
    return (
      run.options.isRoot &&
      isSmall &&
      args.some(({ isMoved, type }) => isMoved && isObject(type)) &&
      hasReferenceMember(receiver?.type)
    );
  const givesAddress = returns.reference !== "" || categoryOf(returns) === "pointer" || categoryOf(returns) === "view";
  if (!givesAddress || (isIgnored && !suggestsAcquisition(name))) return false;
  if (run.options.isRoot) return true;
  const own = run.ir.result.type;
  const givesOwnAddress = own.pointers > 0 || own.reference !== "" || categoryOf(own) === "view";
  const mayPassItOn =
    givesOwnAddress ||
    run.ir.parameters.some((_, position) => run.interestOf(run.values.parameter(position)) === Interest.contents);
  return (mayPassItOn && (suggestsAcquisition(name) || own.name === returns.name)) || (mayPassItOn && isSmall);
}

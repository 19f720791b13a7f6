/** The rule of three: the compiler's copy of an object whose destructor releases a field gives that field two owners. */
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, type Argument, type CallInstruction } from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isContainer, type Type } from "../../frontend/sema/type.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Pass } from "../analyze.js";
import type { Analyzer } from "../analyzer.js";
import { contractOf } from "../contracts/contract-of.js";
import { variableIn } from "../contracts/release-hints.js";
import { birthOf, staysFilled } from "./births.js";
import type { Pair } from "./pair.js";
import { mayReach, takesRecord } from "./reach.js";

const MAX_CALLER_FILES = 4;

interface Copy {
  record: ClassInfo;
  at: Span;
  subject: string;
  isAssignment?: boolean;
  /** Whether it is ever made, where that costs more to find out than the class does. */
  happens?: () => boolean;
}

export function ownersCopied(pass: Pass): Pair[] {
  const { analyzer, ir } = pass;
  if (!ir.isCpp) return [];
  const copies = [...parametersByValue(pass), ...callsOf(ir).flatMap((call) => copiesBy(pass, call))];
  const isKnown = ({ at }: Copy): boolean =>
    pass.incidents.some((one) => one.kind === "second-owner" && one.owner.span.start === at.start);
  return copies.flatMap((copy) => {
    const { record, at, subject, isAssignment = false, happens } = copy;
    const owned = isCopiedByCompiler(analyzer, record, isAssignment) ? soleOwnerIn(analyzer, record) : undefined;
    if (!owned || isKnown(copy) || isMadeDeep(pass, copy, owned.other) || happens?.() === false) return [];
    const step = { span: at, note: `\`${record.name}\` does not say how it is copied, so the pointer is` };
    return [{ at, subject, other: owned.other, steps: owned.steps.toSpliced(1, 0, step) }];
  });
}

/** After the copy, the function or a callee may give one of the two a pointer of its own. */
function isMadeDeep({ analyzer, ir }: Pass, { at, record }: Copy, field: string): boolean {
  const fills = (body: Definition): boolean =>
    body.name !== record.name &&
    mentions(body, field) &&
    (contractOf(analyzer, record)
      .usesBy(body, field)
      ?.some(({ kind, isElement }) => !isElement && (kind === "fill" || kind === "write")) ??
      true);
  const later = callsOf(ir).filter(({ source }) => source.span.start > at.start);
  return (
    fills(ir.definition) ||
    mayReach(
      analyzer,
      later.flatMap(({ callee }) => callee.bodies),
      fills,
      takesRecord,
    )
  );
}

function classOf(type: Type | undefined): ClassInfo | undefined {
  return type && categoryOf(type) === "record" ? type.record : undefined;
}

/** An object with a name, which outlives the copy or is destroyed beside it. */
function isNamed({ value }: Argument): boolean {
  return value.kind !== "variable" || value.variable.role !== "temporary";
}

function parametersByValue({ analyzer, program, ir }: Pass): Copy[] {
  const { definition, parameters, hasReceiver } = ir;
  const isGivenNamed = (position: number): boolean => {
    const calls = callersOf(program, definition.name, MAX_CALLER_FILES).flatMap((caller) => {
      const body = analyzer.lowerCallee(caller);
      return typeof body === "string" ? [] : callsOf(body).filter(({ callee }) => callee.bodies.includes(definition));
    });
    return calls.length === 0 || calls.some(({ args }) => args[position] !== undefined && isNamed(args[position]));
  };
  return parameters.flatMap(({ type, name, span }, at) => {
    const record = type.reference ? undefined : classOf(type);
    return record && name
      ? [{ record, at: span, subject: name, happens: () => isGivenNamed(at - Number(hasReceiver)) }]
      : [];
  });
}

function copiesBy({ program, ir }: Pass, { form, callee, receiver, args }: CallInstruction): Copy[] {
  return args.flatMap((argument, position): Copy[] => {
    const record = classOf(argument.type);
    if (!record) return [];
    const copy = { record, at: argument.source.span, subject: spell(argument.source) };
    if (receiver && isContainer(receiver.type))
      return METHOD_ROLES.get(callee.name) === "grow" && receiver.type.args.some((one) => classOf(one) === record)
        ? [copy]
        : [];
    if (classOf(receiver?.type) === record && args.length === 1 && !callee.signature?.templateParameters.length) {
      if (callee.name === "operator=") return [{ ...copy, isAssignment: true }];
      // Compilers build a returned local in its caller's place.
      const isElided = variableIn(receiver?.value) === ir.result && variableIn(argument.value)?.role === "local";
      return form === "construct" && isNamed(argument) && !isElided ? [copy] : [];
    }
    const parameter = form === "function" ? program.callees.parameterType(callee, position) : undefined;
    return classOf(parameter) === record && !parameter?.reference && isNamed(argument) ? [copy] : [];
  });
}

function isCopiedByCompiler(
  { program: { frontEnd, types } }: Analyzer,
  record: ClassInfo,
  isAssignment: boolean,
): boolean {
  if (record.methods(`~${record.name}`).length === 0 || record.usesMacros || types.directBases(record).length > 0)
    return false;
  const takesItself = (name: string): boolean =>
    record.methods(name).some((method) => {
      const { parameters, specifiers } = frontEnd.signature(method);
      return parameters[0]?.type.name === record.name && !specifiers.has("default");
    });
  return (
    !takesItself(isAssignment ? "operator=" : record.name) &&
    !(isAssignment && takesItself(record.name) && /=\s*delete/.test(codeOf(record.definition)))
  );
}

/** A field that always holds an object, which the destructor always releases. A copy of an empty one does no harm. */
function soleOwnerIn(analyzer: Analyzer, record: ClassInfo): Pick<Pair, "other" | "steps"> | undefined {
  const contract = contractOf(analyzer, record);
  for (const { name } of record.fields) {
    const release = contract.finalRelease(name, false);
    const birth = release && contract.alwaysReleases(name) ? birthOf(analyzer, record, name) : undefined;
    if (release && birth && staysFilled(analyzer, record, name))
      return { other: name, steps: [birth, { span: release.span, note: "Each copy's destructor releases it" }] };
  }
  return undefined;
}

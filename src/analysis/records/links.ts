/** The steps that put an object into a list or a table. */
import { isDefined } from "../../base/core/collections.js";
import { isSelfContained } from "../../base/core/model.js";
import { type Span } from "../../base/core/source.js";
import {
  blocksOf,
  callsOf,
  instructionsOf,
  type Block,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import type { Program } from "../../frontend/sema/program.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { isContainer, type Type } from "../../frontend/sema/type.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Analyzer } from "../analyzer.js";
import { suggestsKeeping } from "../contracts/naming.js";
import { variableIn } from "../contracts/release-hints.js";
import { demandAt, Level } from "../domain/demand.js";
import { fieldsIn, fieldsOf, typeOfField } from "./places.js";
import { names } from "./reach.js";

/** The macros of `<sys/queue.h>` end with the element and its link field. */
const QUEUE_INSERT = /^(S?LIST|S?TAILQ|SIMPLEQ|CIRCLEQ)_INSERT_/;
const QUEUE_ENTRY = /\b(?:S?LIST|S?TAILQ|SIMPLEQ|CIRCLEQ)_ENTRY\s*\([^()]*\)\s*(\w+)/g;

export interface Link {
  step: Instruction;
  /** Where the object is linked, which may be in a callee of `step`. */
  span: Span;
  /** The field or global that is the list, and the object's own link field. Code that names none of them cannot unlink it. */
  names: string[];
  /** The variable through which the list is reached, unless that is a global. */
  holder: Variable | undefined;
}

/** The fields by which an object can be a member of a list: a pointer to its own type, or a node that has one. */
export function linkFields(program: Program, record: ClassInfo): string[] {
  const isChain = (type: Type | undefined, of: ClassInfo): boolean => type?.record === of && type.pointers > 0;
  const isNode = ({ record: node, pointers }: Type): boolean =>
    pointers === 0 &&
    node !== undefined &&
    node.fields.length <= 4 &&
    node.fields.some(({ name }) => isChain(typeOfField(program, { name, record: node }), node));
  const declared = record.fields.flatMap(({ name }) => {
    const type = typeOfField(program, { name, record });
    return isChain(type, record) || (type && isNode(type)) ? [name] : [];
  });
  return [...declared, ...[...codeOf(record.definition).matchAll(QUEUE_ENTRY)].map(([, name = ""]) => name)];
}

export function isValueOf(operand: Operand, variable: Variable): boolean {
  return operand.kind === "load" && variableIn(operand) === variable;
}

export function rootOf(operand: Operand): Variable | undefined {
  if (operand.kind === "variable") return operand.variable;
  return operand.kind === "load" ? rootOf(operand.address) : "base" in operand ? rootOf(operand.base) : undefined;
}

/** The steps of one function that link what `variable` points to. */
export function linksOf(analyzer: Analyzer, ir: FunctionIR, variable: Variable, depth = 0): Link[] {
  const { record } = variable.type;
  if (!record || variable.type.pointers !== 1) return [];
  const own = linkFields(analyzer.program, record);
  const steps = instructionsOf(ir);
  const into = (step: Instruction, span: Span, list: Operand | undefined, field?: string): Link[] => {
    const [head] = list && rootOf(list) !== variable ? fieldsOf(list).filter(({ name }) => !own.includes(name)) : [];
    const outer = list && fieldsOf(list).find((one) => one.isGlobal ?? one.record);
    return head && list
      ? [{ step, span, names: [...new Set([outer?.name, head.name, field].filter(isDefined))], holder: rootOf(list) }]
      : [];
  };
  const walk = walkOf(steps, variable, own);
  const assigned = new Set(
    steps.map((step) =>
      step.kind === "assign" && step.target.kind === "variable" && step.target.variable === variable
        ? variableIn(step.value)
        : undefined,
    ),
  );
  const nodeIn = (value: Operand): string | undefined =>
    value.kind === "field" && isValueOf(value.base, variable) && own.includes(value.name) ? value.name : undefined;
  return steps.flatMap((step): Link[] => {
    if (step.kind === "assign") {
      if (depth === 0 && walk?.steps.includes(step))
        return [{ step, span: step.span, names: walk.names, holder: walk.holder }];
      if (!isValueOf(step.value, variable) || step.target.kind === "variable") return [];
      const slot = step.target.kind === "load" ? variableIn(step.target) : undefined;
      const table = callsOf(ir).find(({ result }) => slot && variableIn(result) === slot)?.receiver;
      if (table) return holdsRaw(table.type) ? into(step, step.span, table.value) : [];
      // As in `node->next = head; head = node;`.
      const chain = steps
        .flatMap((other) =>
          other.kind === "assign" && rootOf(other.target) === variable ? fieldsOf(other.target) : [],
        )
        .find(({ name }) => own.includes(name));
      return chain ? into(step, step.span, step.target, chain.name) : [];
    }
    if (step.kind !== "call") return [];
    const { args, receiver, callee, source } = step;
    if (variableIn(step.result) && assigned.has(variableIn(step.result)))
      return depth === 0 ? linkedResult(analyzer, step, own) : [];
    const position = args.findIndex(({ value }) => isValueOf(value, variable) || nodeIn(value));
    const given = args[position];
    const last = args.at(-1);
    if (!given || !last) return [];
    if (QUEUE_INSERT.test(callee.name))
      return given === args.at(-2) ? into(step, source.span, args[0]?.value, spell(last.source)) : [];
    // Where the result is looked at, the release may be for a refusal.
    if (receiver && isContainer(receiver.type))
      return step.isIgnored && METHOD_ROLES.get(callee.name) === "grow" && holdsRaw(receiver.type)
        ? into(step, source.span, receiver.value)
        : [];
    if (!step.isIgnored || callee.model) return [];
    const node = nodeIn(given.value);
    const list = args.find((other) => other !== given && other.type.record && fieldsOf(other.value).length > 0);
    if (list && (node ?? suggestsKeeping(callee.name)) && keeps(analyzer, step, position))
      return into(step, source.span, list.value, node);
    return depth === 0 && !node ? linkedArgument(analyzer, step, position) : [];
  });
}

/** As in `for (n = list->head; n; n = n->next)`. A loop that frees every node cannot step in this way. */
function walkOf(
  all: Instruction[],
  variable: Variable,
  own: string[],
): (Pick<Link, "names" | "holder"> & { steps: Instruction[] }) | undefined {
  const steps = all
    .filter((step) => step.kind === "assign")
    .filter(({ target }) => target.kind === "variable" && target.variable === variable);
  const [first, next, another] = steps;
  const link =
    next?.value.kind === "load" && rootOf(next.value) === variable ? fieldsOf(next.value).at(-1)?.name : undefined;
  if (!first || another || !link || !own.includes(link)) return undefined;
  const getter = all
    .filter((step) => step.kind === "call")
    .find(({ result, callee }) => callee.model && variableIn(result) && variableIn(result) === variableIn(first.value));
  const start = getter?.args[0]?.value ?? first.value;
  const [head] = fieldsOf(start);
  return head && head.name !== link ? { steps, names: [head.name, link], holder: rootOf(start) } : undefined;
}

/** A set of `void *` wants only the addresses. */
function holdsRaw({ args }: Type): boolean {
  return args.some(({ pointers, record }) => pointers > 0 && record !== undefined);
}

/** A removal is given the same two arguments, and stores only the node's neighbours. */
function keeps(analyzer: Analyzer, { callee, receiver }: CallInstruction, index: number): boolean {
  const position = index + Number(receiver !== undefined);
  const cases = analyzer.summaryOf(callee.bodies, demandAt(position, Level.fate))?.cases ?? [];
  const given = analyzer.values.parameter(position);
  return cases.some(({ stores }) => stores.includes(given)) && !cases.some(({ invalidates }) => invalidates.has(given));
}

function onlyBody(analyzer: Analyzer, { callee: { bodies } }: CallInstruction): FunctionIR | undefined {
  const [body, other] = bodies;
  const ir = body && !other ? analyzer.lowerCallee(body) : undefined;
  return typeof ir === "string" ? undefined : ir;
}

/** The callee's own variables mean nothing to its caller. */
function through(call: CallInstruction, inner: FunctionIR, link: Link): Link {
  const inputs = [call.receiver, ...call.args].filter(isDefined);
  const input = link.holder && inputs[inner.parameters.indexOf(link.holder)];
  return { ...link, step: call, holder: input && rootOf(input.value) };
}

function linkedArgument(analyzer: Analyzer, call: CallInstruction, index: number): Link[] {
  const inner = suggestsKeeping(call.callee.name) ? onlyBody(analyzer, call) : undefined;
  const parameter = inner?.parameters[index + Number(inner.hasReceiver)];
  if (!inner || !parameter) return [];
  const isEnd = ({ terminator }: Block): boolean => terminator.kind === "return";
  return linksOf(analyzer, inner, parameter, 1)
    .filter((link) => isOnEveryWay(inner, link.step, parameter, isEnd))
    .map((link) => through(call, inner, link));
}

/** The result of a maker that links what it makes, or of a search that changes nothing. */
function linkedResult(analyzer: Analyzer, call: CallInstruction, own: string[]): Link[] {
  const [body] = call.callee.bodies;
  const inner =
    body && (own.some((name) => names(analyzer, body, name)) || analyzer.footprints.allocates(body))
      ? onlyBody(analyzer, call)
      : undefined;
  if (!inner) return [];
  const links = linksOfResult(analyzer, inner);
  if (links.length > 0) return links.map((link) => through(call, inner, link));
  const walked = fieldsIn(inner).find(
    ({ name, record }) => own.includes(name) && record === call.callee.returns.record,
  );
  // A search may remember the node that it is at.
  const isNoteOfHit = (value: Operand): boolean => {
    const cursor = value.kind === "load" ? variableIn(value) : undefined;
    return (
      cursor !== undefined &&
      walkOf(instructionsOf(inner), cursor, own) !== undefined &&
      instructionsOf(inner).every(
        (step) => step.kind !== "assign" || step.target.kind !== "field" || !own.includes(step.target.name),
      )
    );
  };
  const isChange = (step: Instruction): boolean =>
    step.kind === "call"
      ? !isSelfContained(step.callee.model) || step.callee.model?.allocates !== undefined
      : step.kind === "new" || (step.kind === "assign" && step.target.kind !== "variable" && !isNoteOfHit(step.value));
  const isSearch = walked && blocksOf(inner).some(({ turnOf }) => turnOf) && !instructionsOf(inner).some(isChange);
  const heads = fieldsIn(inner)
    .filter(({ record }) => record !== call.callee.returns.record)
    .map(({ name }) => name);
  // The list itself comes first, for the message.
  const walks = instructionsOf(inner).flatMap((step) => {
    const cursor = step.kind === "assign" ? variableIn(step.target) : undefined;
    return (cursor && walkOf(instructionsOf(inner), cursor, own)?.names) ?? [];
  });
  return isSearch && heads.length > 0
    ? [
        {
          step: call,
          span: inner.definition.nameSpan,
          names: [...new Set([...walks, ...heads, walked.name])],
          holder: undefined,
        },
      ]
    : [];
}

/** The links that every object which the function returns has been through. */
export function linksOfResult(analyzer: Analyzer, ir: FunctionIR): Link[] {
  const returned = (step: Instruction): Variable | undefined =>
    step.kind === "assign" && step.target.kind === "variable" && step.target.variable === ir.result
      ? variableIn(step.value)
      : undefined;
  const [made, ...others] = new Set(instructionsOf(ir).map(returned).filter(isDefined));
  if (made?.role !== "local" || others.length > 0) return [];
  return linksOf(analyzer, ir, made, 1).filter((link) =>
    isOnEveryWay(ir, link.step, made, ({ instructions }) => instructions.some(returned)),
  );
}

/** Ways on which `object` is null do not count. */
function isOnEveryWay(
  { blocks: [entry] }: FunctionIR,
  step: Instruction,
  object: Variable,
  isEnd: (block: Block) => boolean,
): boolean {
  const open = new Set(entry ? [entry] : []);
  for (const block of open) {
    const { instructions, terminator } = block;
    if (instructions.includes(step)) continue;
    if (isEnd(block)) return false;
    if (terminator.kind === "jump") open.add(terminator.target);
    if (terminator.kind !== "branch") continue;
    const truth = truthIfSet(terminator.condition, object);
    if (truth !== false) open.add(terminator.whenTrue);
    if (truth !== true) open.add(terminator.whenFalse);
  }
  return true;
}

function truthIfSet(test: Operand, pointer: Variable): boolean | undefined {
  const negated = (inner: Operand): boolean | undefined => {
    const truth = truthIfSet(inner, pointer);
    return truth === undefined ? undefined : !truth;
  };
  if (test.kind === "not") return negated(test.operand);
  if (test.kind !== "binary") return isValueOf(test, pointer) || undefined;
  const other = [test.left, test.right].filter((side) => side.kind !== "constant" || side.value !== 0);
  if (!other[0] || other.length > 1) return undefined;
  return test.operator === "=="
    ? negated(other[0])
    : test.operator === "!="
      ? truthIfSet(other[0], pointer)
      : undefined;
}

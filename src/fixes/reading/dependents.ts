/**
 * What is derived from an object, and so dies with it: a pointer into it, its descriptor, a guard on its mutex.
 * A value counts as derived unless its type, a model or a callee's body shows that it is not.
 */
import { suggestsEnding, suggestsKeeping } from "../../analysis/facts.js";
import { cached } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { outlastsCall } from "../../base/core/model.js";
import { contains, type Span } from "../../base/core/source.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import { categoryOf, UNKNOWN, type Type } from "../../frontend/sema/type.js";
import { plainName, type Declarator, type Expression } from "../../frontend/syntax/ast.js";
import { spell, walk, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Code, Local } from "./code.js";
import { effectsOfEnd, type Effects } from "./effects.js";
import { inputsOf, isReleaseCall, namesIn, overwrites, readsOf, rootName, type Of } from "./tree.js";

/** The models say who owns what. These borrow, yet leave something behind that needs the argument. */
const LEAVES_STATE = /^(strtok|flock|lockf|fcntl|flockfile|dup[23]|get\w+_r|strerror_r)$/;
const GIVES_TRUTH = /^([<>!=]=|[<>]|&&|\|\|)$/;

interface Question {
  /** As `spell` gives it. */
  pointer: string;
  release: Effects;
  depth?: number;
  /** The callee takes the pointer only when it succeeds, perhaps. The analysis follows that, but no derived value. */
  skipsPointer?: boolean;
}

const answersFor = memoize((_release: Effects) => memoize((_code: Code) => new Map<string, Dependents>()));

export function dependentsOf(code: Code, question: Question): Dependents {
  const { pointer, release, depth = 0, skipsPointer = false } = question;
  const answers = answersFor(release)(code);
  const key = `${pointer} ${depth} ${skipsPointer}`;
  return cached(answers, key, () => new Dependents(code, pointer.replace(/^&/, ""), release, depth, skipsPointer));
}

export class Dependents {
  /** The variables that are given a derived value, each with the code that gives it. */
  readonly variables = new Map<string, Set<SyntaxNode>>();
  /** The code that puts one where it outlives the function, with the parameter that leads there, if one does. */
  private readonly escapes = new Map<SyntaxNode, Set<string | undefined>>();
  /** The calls that give one to code out of reach. */
  private readonly loans = new Set<SyntaxNode>();
  private isReturned = false;

  constructor(
    private readonly code: Code,
    private readonly pointer: string,
    private readonly release: Effects,
    private readonly depth: number,
    private readonly skipsPointer: boolean,
  ) {
    for (let count = -1; count < this.variables.size;) {
      count = this.variables.size;
      walk(code.root, (node) => this.visit(node));
    }
  }

  isMentionedIn(roots: SyntaxNode | SyntaxNode[]): boolean {
    return readsOf(roots, this.pointer).length > 0 || namesIn(roots).some((name) => this.variables.has(name));
  }

  /** Whether anything derived from the object may still be needed once `release` has run. */
  outlive(release: Expression, isByFix: (span: Span) => boolean): boolean {
    const { code, pointer } = this;
    const { flow } = code;
    const following = (from: SyntaxNode, name = pointer): Set<SyntaxNode> =>
      flow.after(from, (step) => code.namesakes(name).length < 2 && overwrites(step, name));
    const precedes = (node: SyntaxNode): boolean =>
      flow.stepOf(node) !== flow.stepOf(release) && following(node).has(flow.stepOf(release));
    const isReadLater = (name: string): boolean =>
      [...following(release, name)].some((step) => flow.steps.has(step) && readsOf(step, name).length > 0);
    const actsAtItsEnd = (local: Local): boolean =>
      (local.declaration.kind === "declaration" && local.declaration.cleanup !== undefined) ||
      !effectsOfEnd(code, code.typeOfLocal(local) ?? UNKNOWN).isPure;
    const endsLater = (name: string): boolean =>
      code.namesakes(name).some((local) => contains(local.scope.span, release.span) && actsAtItsEnd(local));
    // A callee only borrows if the author too releases the object after calling it.
    const isBorrowed = (call: SyntaxNode): boolean =>
      [...following(call)].some(
        (step) => step.kind === "expression" && !isByFix(step.span) && spell(step.expression) === spell(release),
      );
    return (
      isReadLater(pointer) ||
      [...this.escapes.keys()].some(precedes) ||
      [...this.loans].some((call) => precedes(call) && !isBorrowed(call)) ||
      [...this.variables].some(([name, gifts]) => [...gifts].some(precedes) && (isReadLater(name) || endsLater(name)))
    );
  }

  /** Whether a value is derived. A number can be so only as an address or a descriptor. */
  has(expression: Expression | undefined, asNumber = false): boolean {
    if (!expression) return false;
    const node = withoutCasts(expression);
    const has = (part: Expression | undefined): boolean => this.has(part, asNumber);
    if (this.isPointer(node)) return true;
    if (node.kind === "name" && this.variables.has(node.name)) return true;
    switch (node.kind) {
      case "unary":
        return node.operator === "&" ? this.holds(node.operand) : this.isReadOut(node, asNumber);
      case "name":
      case "member":
      case "index":
        return this.isReadOut(node, asNumber);
      case "binary":
        if (GIVES_TRUTH.test(node.operator)) return false;
        return node.operator === "-" ? has(node.left) && !has(node.right) : has(node.left) || has(node.right);
      case "conditional":
        return has(node.whenTrue ?? node.condition) || has(node.whenFalse);
      case "assign":
        return has(node.value);
      case "update":
        return has(node.operand);
      case "call":
        return this.isResult(node, asNumber);
      case "new":
        return [...node.placement, ...node.args].some(has);
      case "list":
        return node.items.some((item) => has(item) || this.holds(item));
      default:
        return this.isMentionedIn(node);
    }
  }

  private isPointer(node: Expression): boolean {
    return node.kind !== "call" && spell(node) === this.pointer;
  }

  /** Whether a place lies in the object, or in something derived. */
  private holds(expression: Expression): boolean {
    const node = withoutCasts(expression);
    if (node.kind === "member" || node.kind === "index") return this.has(node.object) || this.holds(node.object);
    if (node.kind === "unary") return node.operator === "*" && this.has(node.operand);
    const isField = node.kind === "name" && this.pointer === "this" && this.code.fieldNamed(node.name, node.span);
    return Boolean(isField) || (node.kind === "name" && (this.isPointer(node) || this.variables.has(node.name)));
  }

  private isReadOut(node: Expression, asNumber: boolean): boolean {
    const type = this.code.typeOf(node);
    if (!this.holds(node)) return false;
    if (asNumber || isNumber(type))
      return this.release.has("closes") && (node.kind !== "index" || type?.name !== "char");
    // The next node of a list is an object of its own.
    const isLink = node.kind === "member" && type?.record && type.record === this.code.typeOf(node.object)?.record;
    return !isLink || !this.release.isSilent || this.release.fields.freed.has(node.name);
  }

  /** The positions in `inputsOf` at which a call is given something derived. */
  private givenAt(node: Of<"call">): number[] {
    const call = this.code.callAt(node);
    const inputs = inputsOf(node);
    const first = inputs.length - node.args.length;
    const isByReference = (input: Expression, at: number): boolean => {
      const wanted = call?.callee.signature?.parameters[at - first]?.type;
      return wanted
        ? wanted.reference !== ""
        : this.code.isCpp && !call?.callee.model && !isNumber(this.code.typeOf(input));
    };
    return inputs.flatMap((input, at) =>
      this.has(input) || (isByReference(input, at) && this.holds(input)) ? [at] : [],
    );
  }

  /** What the callee's bodies do with one input. Undefined if they are out of reach. */
  private inCallee(node: Of<"call">, at: number): Dependents[] | undefined {
    const { code, release, depth } = this;
    const call = code.callAt(node);
    const inputs = inputsOf(node);
    const position = at - (inputs.length - node.args.length);
    const isWhole = this.isPointer(withoutCasts(inputs[at] as Expression));
    const skipsPointer = isWhole && (this.skipsPointer || (depth === 0 && !call?.isIgnored));
    return code.bodiesOf(call?.callee, depth)?.flatMap((body) => {
      const pointer = position < 0 ? "this" : body.syntax.signature.parameters[position]?.name;
      return pointer ? [dependentsOf(body, { pointer, release, depth: depth + 1, skipsPointer })] : [];
    });
  }

  private isResult(node: Of<"call">, asNumber: boolean): boolean {
    const given = this.givenAt(node);
    const { model, returns } = this.code.callAt(node)?.callee ?? {};
    if (given.length === 0 || (returns && isCopy(returns))) return false;
    if (model) {
      const into = model.returnsInto ?? model.returnsArgument ?? model.advances;
      // A getter's row need not say what its result points into.
      const mayLend = into === undefined && !model.allocates && !model.returnsLength && !asNumber;
      const positions = given.map((at) => this.positionOf(node, at));
      return mayLend || positions.some((position) => position === into || outlastsCall(model, position));
    }
    const mayCarry = this.release.has("closes") || !(asNumber || isNumber(returns));
    return mayCarry && given.some((at) => this.inCallee(node, at)?.some(({ isReturned }) => isReturned) ?? true);
  }

  /** An input's position as a row counts it, without the receiver. */
  private positionOf(node: Of<"call">, at: number): number {
    return at - inputsOf(node).length + (this.code.callAt(node) ?? node).args.length;
  }

  private visit(node: SyntaxNode): void {
    const { code } = this;
    const declare = (declarator: Declarator, values: (Expression | undefined)[]): void => {
      for (const name of [declarator.name, ...declarator.bindings]) {
        const target = plainName({ name, span: declarator.span });
        const type = code.typeOf(target);
        const mayRefer = declarator.type.reference !== "" || (code.isCpp && declarator.args !== undefined);
        for (const value of values)
          if (value && (this.fills(type, value) || (mayRefer && !(type && isCopy(type)) && this.holds(value))))
            this.store(target, value, code.local(name, declarator.span)?.isStatic);
      }
    };
    if (node.kind === "declaration")
      for (const one of node.declarators) declare(one, [one.initializer, ...(one.args ?? [])]);
    else if (node.kind === "range-for") declare(node.element, [node.range]);
    else if (node.kind === "assign" && this.fills(code.typeOf(node.target), node.value))
      this.storeIn(node.target, node);
    else if (node.kind === "return" && node.value)
      this.isReturned ||=
        this.fills(code.ir.result.type, node.value) || (code.ir.result.type.reference !== "" && this.holds(node.value));
    else if (node.kind === "call") for (const at of this.givenAt(node)) this.lend(node, at);
  }

  private fills(type: Type | undefined, value: Expression): boolean {
    return !(type && isCopy(type)) && this.has(value, isNumber(type));
  }

  private lend(node: Of<"call">, at: number): void {
    const call = this.code.callAt(node);
    const inputs = inputsOf(node).map(withoutCasts);
    const input = inputs[at] as Expression;
    const receiver = inputs.length > node.args.length ? inputs[0] : undefined;
    const { model, name = "" } = call?.callee ?? {};
    if (call?.form === "standard") {
      const type = receiver && this.code.typeOf(receiver);
      if (receiver && at > 0 && type?.base !== "string" && this.fills(type?.args.at(-1), input))
        this.storeIn(receiver, node);
      return;
    }
    const callees = model ? undefined : this.inCallee(node, at);
    for (const callee of callees ?? [])
      for (const way of [...callee.escapes.values()].flatMap((ways) => [...ways])) {
        const position = callee.code.syntax.signature.parameters.findIndex((parameter) => parameter.name === way);
        this.storeThrough(way === "this" ? receiver : node.args[position], node);
      }
    // A callee without a body in sight may leave a pointer into the object wherever it is given room for one.
    for (const other of callees ? [] : inputs) {
      const { pointers = 0 } = this.code.typeOf(other) ?? {};
      const isAddress = other.kind === "unary" && other.operator === "&" && !isNumber(this.code.typeOf(other.operand));
      if (other !== input && (pointers > 1 || (isAddress && (!model || model.callsBack))))
        this.storeThrough(other, node);
    }
    const isWrittenDown = /^sn?printf$/.test(name) && this.release.has("closes") && isNumber(this.code.typeOf(input));
    if (model && (outlastsCall(model, this.positionOf(node, at)) || LEAVES_STATE.test(name) || isWrittenDown))
      this.escape(node, undefined);
    if (!call || model || isReleaseCall(node)) return;
    const position = at - (inputs.length - node.args.length);
    const wanted = this.code.program.callees.parameterType(call.callee, position);
    if (!this.isPointer(input)) {
      if (!callees && !wanted?.isConst && position >= 0 && !call.callee.signature?.isVariadic) this.loans.add(node);
    } else if (position >= 0 && seemsToTake(call, this.code.typeOf(input), wanted)) this.loans.add(node);
  }

  private storeThrough(address: Expression | undefined, node: SyntaxNode): void {
    const plain = address && withoutCasts(address);
    if (plain?.kind === "unary" && plain.operator === "&") return this.storeIn(plain.operand, node);
    if (!plain) return this.escape(node, undefined);
    const isPointer = categoryOf(this.code.typeOf(plain) ?? UNKNOWN) === "pointer";
    const isOwn = !isPointer && this.code.local(rootName(plain), plain.span) !== undefined;
    this.storeIn(isOwn ? plain : { kind: "unary", operator: "*", operand: plain, span: plain.span }, node);
  }

  private storeIn(target: Expression, node: SyntaxNode): void {
    const { code } = this;
    const place = withoutCasts(target);
    const root = rootName(place);
    const isWhole = node.kind === "assign" && this.isPointer(withoutCasts(node.value));
    if (this.isPointer(place) || (this.skipsPointer && isWhole && place.kind !== "name")) return;
    if (code.isAutomatic(root, place.span) && liesInVariable(code, place)) return this.store(place, node);
    const isField = root === undefined ? spell(place).startsWith("this") : code.fieldNamed(root, place.span);
    const way = isField ? "this" : code.local(root, place.span) ? undefined : code.parameter(root)?.name;
    const isInObject = isField ? this.pointer === "this" : root === this.pointer;
    if (!isInObject && !(this.skipsPointer && isWhole)) this.escape(node, way);
  }

  private store(place: Expression, node: SyntaxNode, isStatic = false): void {
    const name = rootName(place) ?? "";
    if (isStatic) this.escape(node, undefined);
    else if (name !== this.pointer) cached(this.variables, name, () => new Set<SyntaxNode>()).add(node);
  }

  private escape(node: SyntaxNode, way: string | undefined): void {
    cached(this.escapes, node, () => new Set<string | undefined>()).add(way);
  }
}

function isNumber(type: Type | undefined): boolean {
  return type !== undefined && !type.reference && ["scalar", "status"].includes(categoryOf(type));
}

/** A string holds its own copy of what it is made from. */
function isCopy(type: Type): boolean {
  return categoryOf(type) === "string" && !type.reference;
}

/** `a`, `a.b` or `a[i]` of an array, but nothing that a pointer leads to. */
function liesInVariable(code: Code, place: Expression): boolean {
  if (place.kind !== "member" && place.kind !== "index") return place.kind === "name";
  const isDirect =
    place.kind === "member" ? !place.isArrow : categoryOf(code.typeOf(place.object) ?? UNKNOWN) !== "pointer";
  return isDirect && liesInVariable(code, place.object);
}

/** A second opinion on the analysis: the call looks as if it takes the object over, whatever its body seems to do. */
function seemsToTake(
  { callee, isIgnored }: CallInstruction,
  given: Type | undefined,
  wanted: Type | undefined,
): boolean {
  // Text and bytes are mostly copied, even by a callee that is named as keeping them.
  if (!given || given.pointers === 0 || given.base === "scalar" || wanted?.isConst) return false;
  const isOverridable = ["virtual", "override"].some((word) => callee.signature?.specifiers.has(word));
  if (isOverridable && (suggestsEnding(callee.name) || /unlock/i.test(callee.name))) return true;
  return isIgnored && (wanted?.name === "void" || suggestsKeeping(callee.name));
}

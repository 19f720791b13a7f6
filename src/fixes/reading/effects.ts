/** What running some code may do, with all that it calls. Code that has none of these can be moved or repeated. */
import { cached } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { heapOf, type FunctionModel } from "../../base/core/model.js";
import type { Callee } from "../../frontend/sema/callees.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, pointee, UNKNOWN, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { Intrinsic } from "../../frontend/syntax/intrinsics.js";
import { calleeName, spell, walk, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Code } from "./code.js";
import { findAll, inputsOf, isConstant, parentOf, rootName, usesOf, type Found, type Of } from "./tree.js";

export type Effect =
  /** Gives memory back. */
  | "frees"
  /** Gives a constant to a field of the one object that the function is about. */
  | "clears"
  | "writes"
  /** Calls the C library or the system, which may print, and set `errno`. */
  | "system"
  /** These three concern streams and descriptors. One that adopts another closes that too: `fdopen`. */
  | "opens"
  | "adopts"
  | "closes"
  /** Takes a lock or gives one back. */
  | "locks"
  /** Runs code that is out of reach. */
  | "unknown";

const HANDLE_FAMILY = /^(FILE|DIR|descriptor|popen|gzFile)$/;
const MEMORY_FAMILY = /^(malloc|aligned|addrinfo|ifaddrs|glob|regex)$/;
const LOCKING = /(?<![BbCc])[Ll]ock|Critical|[Ss]em_?[Ww]ait|_enter$/;
export const ELEMENTS = "[]";
const PURE_FUNCTION =
  /^(str(n?len|n?(case)?cmp|r?chr|str|c?spn)|mem(cmp|chr)|is[a-z]+|to(low|upp)er|l*abs|min|max|move|__builtin_expect)$/;

export class Effects {
  private readonly kinds = new Set<Effect>();
  /** The fields that it mentions, that it releases or follows, that it sets, that it sets to an argument, and that must not be zero. */
  readonly fields = {
    read: new Set<string>(),
    freed: new Set<string>(),
    set: new Set<string>(),
    needed: new Set<string>(),
    kept: new Set<string>(),
  };
  /** The globals that it changes. */
  readonly globals = new Set<string>();

  has(...kinds: Effect[]): boolean {
    return kinds.some((kind) => this.kinds.has(kind));
  }

  get isPure(): boolean {
    return this.kinds.size === 0;
  }

  /** It is seen to do nothing but give memory back, so no other code can tell when it runs. */
  get isSilent(): boolean {
    return !this.isVisible && !this.has("unknown");
  }

  /** It is seen to do something that other code can tell. */
  get isVisible(): boolean {
    return this.has("writes", "system");
  }

  add(...parts: (Effect | Effects)[]): this {
    for (const part of parts) {
      if (typeof part === "string") {
        this.kinds.add(part);
        continue;
      }
      this.add(...part.kinds);
      part.globals.forEach((name) => this.globals.add(name));
      for (const role of ["read", "freed", "set", "kept", "needed"] as const)
        part.fields[role].forEach((name) => this.fields[role].add(name));
    }
    return this;
  }
}

/** At a `depth` above 0 the code is a callee, whose own variables nobody else sees. */
export function effectsOf(code: Code, roots: SyntaxNode | SyntaxNode[], depth = 0): Effects {
  const effects = new Effects();
  for (const root of [roots].flat())
    walk(root, (node, ancestors) => {
      const field = depth > 0 ? fieldOf(code, node) : undefined;
      if (field) effects.fields.read.add(field);
      if (field && isNeeded(code, node as Expression, ancestors)) effects.fields.needed.add(field);
      const walked = depth > 0 && node.kind === "range-for" ? fieldOf(code, withoutCasts(node.range)) : undefined;
      if (walked) effects.fields.freed.add(walked);
      if (node.kind === "call" && takesLock(code, node)) effects.add("locks");
      for (const value of depth > 0 ? valuesGivenToVariables(node) : []) {
        const followed = code.typeOf(value)?.pointers ? fieldOf(code, withoutCasts(value)) : undefined;
        if (followed) effects.fields.freed.add(followed);
      }
      if (node.kind === "assign" || node.kind === "update") effects.add(ofStore(code, node, depth));
      else if (node.kind === "call" || node.kind === "delete") effects.add(ofCall(code, node, depth));
      else if (node.kind === "name" && node.name === "errno" && depth > 0) effects.add("system");
      else if (["new", "throw", "unknown", "lambda"].includes(node.kind)) effects.add("unknown");
      else if (isStreamOperation(code, node)) effects.add("system");
      else if (node.kind === "declaration")
        for (const local of code.locals.filter(({ declaration }) => declaration === node)) {
          effects.add(effectsOfEnd(code, code.typeOfLocal(local) ?? UNKNOWN, depth));
          // A library's guard, such as `std::lock_guard`, has no body to show that it locks.
          if (code.isCpp && isLockGuard(local.declarator.type.name)) effects.add("locks");
        }
    });
  return effects;
}

export function isPure(code: Code, roots: SyntaxNode | SyntaxNode[]): boolean {
  return effectsOf(code, roots).isPure;
}

function isStreamOperation(code: Code, node: SyntaxNode): boolean {
  if (!code.isCpp || node.kind !== "binary" || !["<<", ">>"].includes(node.operator)) return false;
  return node.left.kind !== "number" && code.typeOf(node.left)?.base !== "scalar";
}

export function isLockGuard(typeName: string): boolean {
  return LOCKING.test(typeName) || /lock|guard/i.test(typeName);
}

/** A lock is known by its name, since what takes it is a library's or the processor's. */
function takesLock(code: Code, node: Of<"call">): boolean {
  return LOCKING.test(calleeName(node.callee)) && !code.callAt(node)?.callee.model?.releases;
}

/** Whether a field is followed, called or handed on, other than under a test of it or to a releaser that accepts null. */
function isNeeded(code: Code, field: Expression, ancestors: readonly SyntaxNode[]): boolean {
  const user = ancestors.findLast(({ kind }) => kind !== "cast");
  const isTested = ancestors.some(
    (outer) => outer.kind === "if" && usesOf(outer.condition, spell(field)).some(isTruthTest),
  );
  if (!user || isTested) return false;
  if (user.kind === "call")
    return code.callAt(user)?.form !== "standard" && !code.callAt(user)?.callee.model?.releases?.acceptsNull;
  const isFollowed =
    user.kind === "member" ? user.isArrow : user.kind === "unary" ? user.operator === "*" : user.kind === "index";
  // A loop over the elements runs as often as a count says, which is zero too.
  return isFollowed && !(user.kind === "index" && ancestors.some(({ kind }) => kind === "loop"));
}

function isTruthTest(use: Found): boolean {
  const parent = parentOf(use);
  return (
    !parent ||
    (parent.kind === "binary" &&
      (parent.operator === "&&" || (parent.operator === "!=" && spell(parent.right) === "0")))
  );
}

/** The elements of a parameter count as one field. */
function fieldOf(code: Code, node: SyntaxNode): string | undefined {
  if (node.kind === "index" && node.object.kind === "name" && code.parameter(node.object.name)?.type.pointers === 2)
    return ELEMENTS;
  return node.kind === "member" || (node.kind === "name" && code.fieldNamed(node.name, node.span))
    ? node.name
    : undefined;
}

function valuesGivenToVariables(node: SyntaxNode): Expression[] {
  if (node.kind === "declaration") return node.declarators.flatMap(({ initializer }) => initializer ?? []);
  return node.kind === "assign" && node.target.kind === "name" ? [node.value] : [];
}

function ofStore(code: Code, node: Of<"assign" | "update">, depth: number): Effects {
  const effects = new Effects();
  const target = withoutCasts(node.kind === "assign" ? node.target : node.operand);
  const value = node.kind === "assign" && node.operator === "=" ? withoutCasts(node.value) : undefined;
  const [root = "this", field] = [rootName(target), fieldOf(code, target)];
  const isAutomatic = code.isAutomatic(root, target.span);
  if (depth > 0 && target.kind === "name" && isAutomatic) return effects;
  const [subject, ...others] = code.ir.parameters;
  const declared = field && subject && code.program.types.field(pointee(subject.type), field);
  const isShared = declared && (declared.isStatic || declared.type.reference !== "");
  if (field) effects.fields.set.add(field);
  if (field && value?.kind === "name" && code.parameter(value.name)?.type.pointers) effects.fields.kept.add(field);
  if (isShared || !(isAutomatic || root === "this" || code.fieldNamed(root, target.span))) effects.globals.add(root);
  const isOwn =
    declared &&
    !isShared &&
    (target.kind === "name" || (target.kind === "member" && spell(target.object) === subject.name));
  return effects.add(depth > 0 && others.length === 0 && isOwn && value && isConstant(value) ? "clears" : "writes");
}

function ofCall(code: Code, node: Of<"call" | "delete">, depth: number): Effects {
  const inputs = inputsOf(node);
  const effects =
    node.kind === "delete"
      ? new Effects().add("frees", effectsOfEnd(code, pointee(code.typeOf(node.operand) ?? UNKNOWN), depth))
      : ofInvocation(code, node, depth);
  const isOutside = (input: Expression): boolean => {
    const plain = withoutCasts(input);
    return plain.kind !== "this" && (plain.kind === "member" || !code.isAutomatic(rootName(plain), plain.span));
  };
  if (effects.has("clears") && !effects.has("frees") && inputs.some(isOutside)) effects.add("writes");
  if (effects.has("frees", "closes", "unknown"))
    for (const input of inputs.map(withoutCasts)) {
      const field = fieldOf(code, input) ?? (input.kind === "index" ? fieldOf(code, input.object) : undefined);
      if (field) effects.fields.freed.add(field);
    }
  return effects;
}

function ofInvocation(code: Code, node: Of<"call">, depth: number): Effects {
  const name = calleeName(node.callee);
  const call = code.callAt(node);
  const isLibrary = node.callee.kind === "name" && !call?.callee.declaration;
  const isQuery =
    call?.form === "standard" &&
    (name === "get" || ["data", "iterator", "element", "measure"].includes(METHOD_ROLES.get(name) ?? ""));
  const isKnownPure = PURE_FUNCTION.test(name) && (!name.startsWith("is") || call?.callee.model !== undefined);
  if (isQuery || (isLibrary && isKnownPure) || name === Intrinsic.assume) return new Effects();
  return effectsOfCallee(code, call?.callee, depth);
}

const effectsByDepth = memoize((_: Code) => new Map<number, Effects>());

export function effectsOfCallee(code: Code, callee: Callee | undefined, depth = 0): Effects {
  if (callee?.model) return new Effects().add(...ofModel(callee.model));
  const ofBody = (body: Code): Effects =>
    cached(effectsByDepth(body), depth, () => effectsOf(body, body.root, depth + 1));
  return new Effects().add(...(code.bodiesOf(callee, depth)?.map(ofBody) ?? ["unknown" as const]));
}

function ofModel({
  name,
  releases,
  allocates,
  keeps,
  takes,
  neverReturns,
  returnsArgument,
  callsBack,
}: FunctionModel): Effect[] {
  if (neverReturns) return ["unknown"];
  if (callsBack) return releases ? ["frees", "unknown"] : ["unknown"];
  if (returnsArgument !== undefined || name.startsWith("pthread_")) return ["writes"];
  if (allocates && HANDLE_FAMILY.test(allocates.family)) return ["system", keeps?.length || takes ? "adopts" : "opens"];
  if (!releases || allocates) return ["system"];
  if (HANDLE_FAMILY.test(releases.family)) return ["system", "closes"];
  return MEMORY_FAMILY.test(heapOf(releases.family)) ? ["frees"] : ["frees", "unknown"];
}

/** What happens when an object of this type is destroyed. */
export function effectsOfEnd(code: Code, type: Type, depth = 0, seen: Type[] = []): Effects {
  const { callees, types } = code.program;
  const { record, args, base } = type;
  const effects = new Effects();
  const isPlain = type.pointers > 0 || type.reference || ["scalar", "view", "iterator", "string"].includes(base);
  if (!code.isCpp || isPlain || seen.some((outer) => record && outer.record === record)) return effects;
  if (!record && (base === "function" || args.length === 0 || base === "unknown")) return effects.add("unknown");
  const parts = record
    ? [...types.directBases(record), ...record.fields.map(({ name }) => types.field(type, name)?.type ?? UNKNOWN)]
    : args;
  const shape = { name: `~${type.name}`, argumentTypes: [], typeArguments: [] };
  if (record?.methods(shape.name).length)
    effects.add("frees", effectsOfCallee(code, callees.method(type, shape), depth));
  return effects.add(...parts.map((part) => effectsOfEnd(code, part, depth, [...seen, type])));
}

/** Whether `expression` has the same value before and after a release with these effects. */
export function commutes(code: Code, release: Effects, expression: SyntaxNode): boolean {
  const names = findAll(expression, "name").map(({ node }) => node);
  if (!release.isSilent && names.some(({ name }) => name === "errno")) return false;
  const readsOnlyLocals =
    findAll(expression, "member", "index").length === 0 &&
    findAll(expression, "unary").every(({ node }) => node.operator !== "*") &&
    names.every((name) => isConstant(name) || code.isAutomatic(name.name, name.span));
  return !release.isVisible || (readsOnlyLocals && isPure(code, expression));
}

/** Whether a copy of such a value compiles, and does nothing but take memory. */
export function isCopyable(type: Type): boolean {
  const category = categoryOf(type);
  if (["vector", "deque", "nodes", "optional"].includes(category))
    return type.args.length > 0 && type.args.every(isCopyable);
  return ["scalar", "pointer", "string"].includes(category);
}

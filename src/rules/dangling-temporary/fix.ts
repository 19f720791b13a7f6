/** Gives a temporary owner a name, in a scope that lasts as long as the pointer into it. */
import { wordsOf } from "../../analysis/facts.js";
import { contains } from "../../base/core/source.js";
import type { Cause, FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Candidate, Workbench } from "../../fixes/candidate.js";
import type { Body, Place } from "../../fixes/reading/body.js";
import { isPure } from "../../fixes/reading/effects.js";
import { findAll, isAlwaysEvaluated, isLoop, isWritten, namesIn, rootName } from "../../fixes/reading/tree.js";
import { replace } from "../../fixes/writing/patch.js";
import type { Definition } from "../../frontend/index/definition.js";
import { categoryOf, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { calleeName, type SyntaxNode } from "../../frontend/syntax/walk.js";

const MAX_MEMBER_DEPTH = 4;
const HOLDS_TEMPORARY = new Set<SyntaxNode["kind"]>(["member", "index", "unary", "declaration", "assign", "call"]);

export function candidatesFor([{ cause }]: FaultGroup, { body }: Workbench): Candidate[] {
  return cause.kind === "stale-use" ? nameTheOwner(body, cause) : [];
}

function nameTheOwner(body: Body, { invalidation }: Cause<"stale-use">): Candidate[] {
  const { source, type } = invalidation.owner ?? {};
  const place = source && body.placeOf(source.span);
  if (!source || !type || !place || !isWritten(source) || !onlyHoldsMemory(body, type)) return [];
  const path = body.pathTo(source.span);
  const parent = path[path.indexOf(source) - 1];
  const { statement } = place;
  const around = path.slice(path.indexOf(statement), path.indexOf(source));
  if (!parent || !HOLDS_TEMPORARY.has(parent.kind) || takesOver(body, parent, source)) return [];
  const isSometimes = !isAlwaysEvaluated(path, statement);
  const isMovable = isSometimes ? around.some(({ kind }) => kind === "conditional") : comesFirst(body, around, source);
  if (!isMovable || around.some(({ kind }) => kind === "lambda")) return [];
  const keeper = keeperOf(body, place, source);
  if (!keeper) return [];

  const category = categoryOf(type);
  const suffix = category === "string" ? "string" : category === "unique" ? "owner" : "storage";
  const lastWord = source.kind === "call" ? wordsOf(calleeName(source.callee)).at(-1) : undefined;
  const name = keeper.name ? body.freeName(`${keeper.name}_${suffix}`) : body.freeName(lastWord ?? "", suffix);
  const common = { title: `Keep ${code(body.copyOf(source))} alive as ${code(name)}.`, names: [name] };
  const named = replace(source.span, name);
  if (keeper.home === place && !isSometimes) {
    const isConstructed = category === "record" && body.callAt(source)?.form !== "function";
    const written = body.style.isModern ? (isConstructed ? "auto &&" : "auto ") : spelledType(body, type, source);
    return written === undefined
      ? []
      : [{ ...common, rewrites: [{ place, first: [`${written}${name} = ${body.copyOf(source)};`] }, named] }];
  }
  const written = spelledType(body, type, source);
  const isSpelledAlike = body.meansTheSame(namesIn(source), source.span, {
    ...keeper.home.span,
    end: keeper.home.span.start,
  });
  if (written === undefined || type.isConst || (written.startsWith("decltype") && !isSpelledAlike)) return [];
  const assignment = `${name} = ${body.copyOf(source)}`;
  // An arm of `?:` must still be evaluated only when it is chosen.
  const filling = isSometimes
    ? [replace(source.span, `(${assignment})`)]
    : [{ place, first: [`${assignment};`] }, named];
  return [{ ...common, rewrites: [{ place: keeper.home, first: [`${written}${name};`] }, ...filling] }];
}

/** A named owner ends later. That changes nothing only if its end does nothing but give memory back: it holds no lock. */
function onlyHoldsMemory(body: Body, type: Type, depth = 0): boolean {
  const { types, callees } = body.program;
  const category = categoryOf(type);
  if (["scalar", "pointer", "view", "iterator", "string"].includes(category) || (depth > 0 && type.reference))
    return true;
  if (category === "unknown" || category === "function" || depth > MAX_MEMBER_DEPTH) return false;
  const { record } = type;
  if (!record)
    return type.name !== "thread" && type.args.every((argument) => onlyHoldsMemory(body, argument, depth + 1));
  const destructor = callees.destructorOf(record);
  const isTrivial = !destructor || destructor.signature?.specifiers.has("default") === true;
  const onlyFrees = ({ span, bodyStart }: Definition): boolean =>
    [...span.file.text.slice(bodyStart, span.end).matchAll(/(\w+)\s*\(/g)].every(
      ([, name]) => name === "if" || name === "free",
    );
  const parts = [...types.directBases(record), ...record.fields.map(({ name }) => types.field(type, name)?.type)];
  return (
    (isTrivial || (destructor.bodies.length > 0 && destructor.bodies.every(onlyFrees))) &&
    parts.every((part) => part !== undefined && onlyHoldsMemory(body, part, depth + 1))
  );
}

/** The owner moves ahead of its statement, so the parts that do not wait for it must have no effects. */
function comesFirst(body: Body, around: SyntaxNode[], source: Expression): boolean {
  const [statement] = around;
  const head = statement?.kind === "declaration" || statement?.kind === "expression" ? statement : around[1];
  const others = findAll(head ?? [], "call", "assign", "update", "new").map(({ node }) => node);
  const isAlone = around.every((node) => node.kind !== "declaration" || node.declarators.length === 1);
  return (
    isAlone && others.every((node) => around.includes(node) || contains(source.span, node.span) || isPure(body, node))
  );
}

/** A named object no longer binds to an rvalue reference, nor moves into a parameter. */
function takesOver(body: Body, parent: SyntaxNode, source: Expression): boolean {
  if (parent.kind !== "call") return false;
  const parameter = body.callAt(parent)?.callee.signature?.parameters[parent.args.indexOf(source)]?.type;
  return parameter ? parameter.reference === "&&" : /move|forward/.test(calleeName(parent.callee));
}

/** The variable that keeps the pointer, and the statement ahead of which the owner must be declared to outlive it. */
function keeperOf(body: Body, place: Place, source: Expression): { name: string; home: Place } | undefined {
  const { statement } = place;
  if (statement.kind === "range-for") return { name: "", home: place };
  const head =
    statement.kind === "if" ? statement.setup[0] : statement.kind === "loop" ? statement.initializer : statement;
  if (head?.kind === "declaration" && !head.isStatic && contains(head.span, source.span))
    return { name: head.declarators.find(({ span }) => contains(span, source.span))?.name ?? "", home: place };
  const effect = statement.kind === "expression" ? statement.expression : undefined;
  const target =
    effect?.kind === "assign"
      ? effect.target
      : effect?.kind === "call" && effect.callee.kind === "member"
        ? effect.callee.object
        : undefined;
  const local = target && body.local(rootName(target), source.span);
  if (!target || !local || local.isStatic || local.declarator.type.reference) return undefined;
  // What is reached through a pointer may outlive the function.
  if (
    target.kind !== "name" &&
    /->|\*/.test(
      body.copyOf(target) + "*".repeat(local.declarator.type.pointers * Number(!local.declarator.type.isArray)),
    )
  )
    return undefined;
  const name = target.kind === "member" ? target.name : local.declarator.name;
  if (local.scope === place.block) return { name, home: place };
  // One variable cannot own what each turn of a loop adds to a collection.
  const isCollected = effect?.kind !== "assign" || target.kind === "index";
  const isRepeated = place.ancestors.slice(place.ancestors.indexOf(local.scope)).some(isLoop);
  const home = body.placeOf(local.declarator.span);
  return home?.block && !(isCollected && isRepeated) ? { name, home } : undefined;
}

/** The type of an owner that starts out empty and is assigned later. */
function spelledType(body: Body, type: Type, source: Expression): string | undefined {
  const category = categoryOf(type);
  const isPlainString = category === "string" && type.name === "string" && !/wstring|wchar_t/.test(body.file.text);
  if (isPlainString)
    return body.file.text.includes("std::string") || !body.style.uses("string") ? "std::string " : "string ";
  const deleter = type.args[1];
  const isEmptyAtFirst =
    category === "unique"
      ? !deleter || (deleter.pointers === 0 && deleter.name !== "")
      : ["string", "vector", "optional"].includes(category);
  return body.style.isModern && isEmptyAtFirst && !body.copyOf(source).includes("[")
    ? `decltype(${body.copyOf(source)}) `
    : undefined;
}

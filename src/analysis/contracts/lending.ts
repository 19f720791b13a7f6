/** Which methods give a pointer, reference or view into their own object, as Clang's `lifetimebound` would say. */
import type { Definition } from "../../frontend/index/definition.js";
import {
  instructionsOf,
  OWNED_SLOT,
  SHARED_SLOT,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import type { Program } from "../../frontend/sema/program.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isSmartPointer, type Type } from "../../frontend/sema/type.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { calleeName, walk } from "../../frontend/syntax/walk.js";
import { query } from "../../queries/query.js";
import { suggestsCount, suggestsLookup, wordsOf } from "./naming.js";
import { smallBodyOf } from "./small-bodies.js";

/** "own" storage ends with its object. "shared" storage ends with the last copy of it. */
export type Storage = "own" | "shared";

const MAX_DEPTH = 6;
/** A guard that only unlocks, unpins or closes what it points to says `release`, and frees nothing. */
const FREES = /free|delete|destroy|dealloc|unref|de[cr]r?_?ref|munmap/i;
const GIVES_UP = /^(release|leak|take|detach|steal|disown)$/;

export function givesAddress(type: Type): boolean {
  return type.reference !== "" || ["pointer", "view", "iterator"].includes(categoryOf(type));
}

export function givesUpStorage(name: string): boolean {
  return wordsOf(name).some((word) => GIVES_UP.test(word));
}

/** Where in its receiver a method's result points. */
export function lendingOf(
  program: Program,
  { bodies, isMethod, name }: Callee,
  depth = MAX_DEPTH,
): Storage | undefined {
  if (!isMethod || depth === 0 || givesUpStorage(name)) return undefined;
  // An overload for temporaries gives a copy, where those beside it give a reference.
  const referring = bodies.filter((body) => program.frontEnd.signature(body).returns.reference === "&");
  const all = (referring.length > 0 ? referring : bodies).map((body) => lentBy(program, body, depth - 1));
  return all.includes(undefined) ? undefined : weakest(all);
}

/** Where in an object a view points that is made from it: wherever its accessors' views and characters do. */
export const viewedIn = query("viewed storage", (program: Program, record: ClassInfo): Storage | undefined => {
  const { types, callees } = program;
  const type = types.typeOfClass(record);
  const all = [type, ...types.bases(record)];
  if (all.some((one) => categoryOf(one) === "view")) return undefined;
  const names = all
    .flatMap((one) => one.record?.definition.children.map(({ name }) => name) ?? [])
    .filter((name) => /^(data|c_str|characters|view|bytes|span|operator[A-Za-z]\w*(::\w+)*)$/.test(name));
  return weakest(
    [...new Set(names)].map((name) =>
      lendingOf(program, callees.method(type, { name, argumentTypes: [], typeArguments: [] })),
    ),
  );
});

function weakest(all: (Storage | undefined)[]): Storage | undefined {
  return all.includes("shared") ? "shared" : all.includes("own") ? "own" : undefined;
}

const lentBy = query("lending", (program: Program, body: Definition, depth: number): Storage | undefined => {
  const ir = smallBodyOf(program, body);
  const writesField = (step: Instruction): boolean => step.kind === "assign" && step.target.kind === "field";
  const givesCopy = ir && ir.result.type.name !== "" && !givesAddress(ir.result.type);
  if (!ir?.hasReceiver || givesCopy || instructionsOf(ir).some(writesField)) return undefined;
  return new Origins(program, ir, depth).ofVariable(ir.result);
});

/** What a class's destructor does with the pointer in one of its fields. */
const storageBehind = query("storage of field", ({ callees, types }: Program, record: ClassInfo, field: string) => {
  const wordsIn = (bodies: Definition[]): string[] => bodies.flatMap((body) => codeOf(body).match(/\w+/g) ?? []);
  const direct = wordsIn(callees.destructorOf(record)?.bodies ?? []);
  const helpers = [...new Set(direct)]
    .filter((name) => name !== record.name && record.methods(name).length > 0)
    .flatMap(
      (name) => callees.method(types.typeOfClass(record), { name, argumentTypes: [], typeArguments: [] }).bodies,
    );
  const words = [...direct, ...wordsIn(helpers)];
  if (!words.includes(field) || !words.some((word) => FREES.test(word))) return undefined;
  // A flag beside the pointer may say that this object does not own it, or no longer does.
  const isConditional = words.some((word) => types.field(types.typeOfClass(record), word)?.type.name === "bool");
  return words.some(suggestsCount) || isConditional ? "shared" : "own";
});

/** Follows the addresses of one method back to its receiver, whatever the order of its statements. */
export class Origins {
  private readonly visiting = new Set<Variable>();

  constructor(
    private readonly program: Program,
    private readonly ir: FunctionIR,
    private readonly depth = MAX_DEPTH,
  ) {}

  of(operand: Operand): Storage | undefined {
    if ("base" in operand) return this.of(operand.base);
    if (operand.kind !== "load") return undefined;
    const { address } = operand;
    if (address.kind === "variable") return this.ofVariable(address.variable);
    if (address.kind !== "field") return undefined;
    const { name, record } = address;
    const outer = this.of(address.base);
    const inner =
      name === OWNED_SLOT
        ? "own"
        : name === SHARED_SLOT
          ? "shared"
          : outer && record && storageBehind(this.program, record, name);
    return outer && inner && weakest([outer, inner]);
  }

  ofVariable(variable: Variable): Storage | undefined {
    const { ir, visiting } = this;
    if (ir.hasReceiver && variable === ir.parameters[0]) return "own";
    if (visiting.has(variable)) return undefined;
    visiting.add(variable);
    const isIt = (address: Operand | undefined): boolean =>
      address?.kind === "variable" && address.variable === variable;
    const storage = weakest(
      instructionsOf(ir).map((step) => {
        if (step.kind === "assign" && isIt(step.target)) return this.of(step.value);
        return step.kind === "call" && isIt(step.result) ? this.ofCall(step) : undefined;
      }),
    );
    visiting.delete(variable);
    return storage;
  }

  private ofCall({ receiver, callee, form, args }: CallInstruction): Storage | undefined {
    if (callee.name.endsWith("launder") && args[0]) return this.of(args[0].value);
    const mayGiveAddress = givesAddress(callee.returns) || callee.returns.name === "";
    const outer = receiver && mayGiveAddress ? this.of(receiver.value) : undefined;
    if (!receiver || !outer) return undefined;
    if (form !== "standard") {
      const inner = lendingOf(this.program, callee, this.depth);
      return inner && weakest([outer, inner]);
    }
    if (isSmartPointer(receiver.type) && callee.name === "get")
      return categoryOf(receiver.type) === "unique" ? outer : "shared";
    const role = METHOD_ROLES.get(callee.name);
    return role === "data" || role === "element" || role === "iterator" || callee.name === "value" ? outer : undefined;
  }
}

/** Whether a function's result is newly made, rather than a copy of a value that is kept elsewhere. */
export function makesNewValue(program: Program, { bodies, name }: Callee, depth = 2): boolean {
  const isLookup = suggestsLookup(name) || /^(get|value|value_or|operator.*)$/.test(name);
  return bodies.length > 0 && !isLookup && bodies.every((body) => returnsNewValue(program, body, depth));
}

const returnsNewValue = query("new value", (program: Program, body: Definition, depth: number): boolean => {
  const ir = smallBodyOf(program, body);
  if (!ir) return false;
  const calls = instructionsOf(ir).filter((step) => step.kind === "call");
  const locals = instructionsOf(ir).flatMap((step) => (step.kind === "end" ? step.variables : []));
  const results: boolean[] = [];
  walk(ir.body, (node) => {
    const value = node.kind === "return" && !node.span.macro ? node.value : undefined;
    if (value?.kind === "name")
      results.push(locals.some(({ name, role, type }) => name === value.name && role === "local" && !type.reference));
    else if (value?.kind === "call") {
      const call = calls.find(({ source, form }) => source === value && form === "function");
      const builds = /^(to|from|format|v?formatted|create|make|build|join)/.test(calleeName(value.callee));
      results.push(builds || depth === 0 || !call || makesNewValue(program, call.callee, depth - 1));
    } else if (value) results.push(!["member", "index", "unary", "conditional"].includes(value.kind));
    return node.kind !== "lambda";
  });
  return !results.includes(false);
});

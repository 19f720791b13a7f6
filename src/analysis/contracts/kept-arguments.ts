/**
 * Whether a callee puts an argument away for later, as a setter or a task queue does. Function objects pass through
 * templates and wrappers whose values the interpreter cannot follow, so this follows the names that carry them.
 */
import { wordsIn, type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { outerNamesOf } from "../../frontend/ir/captures.js";
import {
  instructionsOf,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
  type Variable,
} from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeAt, codeOf, tokenCountOf } from "../../frontend/syntax/code.js";
import { calleeName } from "../../frontend/syntax/walk.js";
import { query } from "../../queries/query.js";
import type { Evidence } from "../domain/events.js";
import { wordsOf } from "./naming.js";
import { smallBodyOf } from "./small-bodies.js";
import { instructionsAfter, isIdle, maySpin } from "./waiting.js";

/** A function object is kept in any copy of it. A pointer is kept only where it stays a pointer. */
export type Cargo = "closure" | "pointer";

export interface Keeping {
  /** The input whose object keeps it, with a receiver first; or "elsewhere", for a global or a thread. */
  holder: number | "elsewhere";
  evidence: Evidence;
}

const MAX_DEPTH = 4;
const MAX_WRAPPER_TOKENS = 55;
const INSERTS = /^(append|prepend|push|enqueue|emplace|insert|add|set)$/;
const WRAPS = /^(move|forward|bind|make\w*|adopt\w*)$/;

/** `position` counts the arguments, without the receiver. */
export function keepingOf(
  program: Program,
  { callee }: CallInstruction,
  position: number,
  cargo: Cargo,
  depth = MAX_DEPTH,
): Keeping | undefined {
  const all = depth > 0 ? callee.bodies.map((body) => keptBy(program, body, position, cargo, depth - 1)) : [];
  return all.every((one) => one !== undefined) ? all[0] : undefined;
}

/** `std::thread` and its kin start the function that they are made from. */
export function startsThread({ form, callee, args }: CallInstruction): boolean {
  return form !== "standard" && callee.name === "thread" && callee.bodies.length === 0 && args.length > 0;
}

const keptBy = query(
  "kept argument",
  (program: Program, body: Definition, position: number, cargo: Cargo, depth: number): Keeping | undefined => {
    const ir = cargo === "closure" || mayStore(program, body, position) ? smallBodyOf(program, body) : undefined;
    const parameter = ir?.parameters[position + Number(ir.hasReceiver)];
    return ir && parameter && !ir.isCoroutine ? new Flow(program, ir, cargo, depth).follow(parameter) : undefined;
  },
  { key: (_, position, cargo, depth) => `${position} ${cargo} ${depth}` },
);

/** Most callees only read through a pointer, and their text shows that without a parse. */
function mayStore({ frontEnd }: Program, body: Definition, position: number): boolean {
  const name = frontEnd.signature(body).parameters[position]?.name;
  const stores = [...codeOf(body).matchAll(/(?:[^=!<>]=(?:\([^()]*\))?|(?:push_back|emplace_back)\()(\w+)[;,)]/g)];
  return stores.some(([, stored]) => stored === name) || tokenCountOf(body) <= MAX_WRAPPER_TOKENS;
}

/** The variable or global that an address is worked out from, and whether it lies in that variable's own storage. */
function startOf(operand: Operand, isOwn = true): { variable: Variable | undefined; isOwn: boolean } | undefined {
  if (operand.kind === "variable") return { variable: operand.variable, isOwn };
  if (operand.kind === "global") return { variable: undefined, isOwn: false };
  if (operand.kind === "load") return startOf(operand.address, false);
  return "base" in operand ? startOf(operand.base, isOwn) : undefined;
}

class Flow {
  private readonly carriers = new Set<Variable>();

  constructor(
    private readonly program: Program,
    private readonly ir: FunctionIR,
    private readonly cargo: Cargo,
    private readonly depth: number,
  ) {}

  follow(parameter: Variable): Keeping | undefined {
    this.carriers.add(parameter);
    for (const step of instructionsOf(this.ir)) {
      const keeping = this.take(step);
      if (keeping) return this.isLeftThere(step) ? keeping : undefined;
    }
    return undefined;
  }

  /** Nothing after the store could use it, wait for it, or take it back. */
  private isLeftThere(store: Instruction): boolean {
    const place = store.kind === "assign" && "name" in store.target ? store.target.name : undefined;
    const isGuard = ({ type, role, cleanup }: Variable): boolean =>
      cleanup !== undefined || (role === "local" && /scope|restore|rollback|temporary|defer/i.test(type.name));
    return instructionsAfter(this.ir, store).every((step) => {
      if (step.kind === "call") return isIdle(this.program, step);
      if (step.kind === "end") return !step.variables.some(isGuard);
      if (step.kind === "assign") return !("name" in step.target) || step.target.name !== place;
      return step.kind === "enter-loop" ? this.cargo === "closure" && !maySpin(step) : true;
    });
  }

  private take(step: Instruction): Keeping | undefined {
    if (step.kind === "assign") {
      if (this.holds(step.value)) return this.put(step.target, step.span);
      // As in `label = strdup(label)`.
      const replaced = step.target.kind === "variable" ? step.target.variable : undefined;
      if (replaced?.role === "parameter" && wordsIn(codeAt(step.span)).lastIndexOf(replaced.name) > 0)
        this.carriers.delete(replaced);
      return undefined;
    }
    if (step.kind === "closure")
      return this.cargo === "closure" && this.isIn(step.source) ? this.put(step.result, step.source.span) : undefined;
    if (step.kind !== "call") return undefined;
    const { receiver, args, source, form, callee } = step;
    const position = args.findIndex(({ value, source }) => this.holds(value) || this.isIn(source));
    if (position < 0) return undefined;
    if (this.cargo === "closure" && startsThread(step))
      return { holder: "elsewhere", evidence: this.noteAt(source.span, "starts a thread with it") };
    const role = METHOD_ROLES.get(callee.name);
    const isCopiedIn =
      this.cargo === "closure"
        ? form === "construct" ||
          role === "grow" ||
          role === "refill" ||
          (INSERTS.test(wordsOf(callee.name)[0] ?? "") && (receiver?.type.args.length ?? 0) > 0)
        : form === "standard" && role === "grow" && isPointer(receiver?.type.args[0]);
    if (isCopiedIn && receiver) return this.put(receiver.value, source.span);
    if (this.cargo === "closure" && step.result && WRAPS.test(callee.name)) return this.put(step.result, source.span);
    const inner = keepingOf(this.program, step, position, this.cargo, this.depth);
    if (!inner || inner.holder === "elsewhere") return inner;
    const holder = (receiver ? [receiver, ...args] : args)[inner.holder];
    const kept = holder && this.put(holder.value, source.span);
    return kept && { ...kept, evidence: inner.evidence };
  }

  /** What goes into a local is carried on by that local. Anything else is kept. */
  private put(address: Operand, span: Span): Keeping | undefined {
    const start = startOf(address);
    if (!start) return undefined;
    const { variable, isOwn } = start;
    const position = variable && !isOwn ? this.ir.parameters.indexOf(variable) : -1;
    const evidence = this.noteAt(span, "keeps it");
    // `*out = text` hands a pointer back to the caller, who then holds it itself.
    if (position >= 0)
      return address.kind === "load" && this.cargo === "pointer" ? undefined : { holder: position, evidence };
    if (!variable) return { holder: "elsewhere", evidence };
    const isElement = variable.type.reference !== "" && variable.role === "temporary";
    const lookup = isElement ? this.makerOf(variable)?.receiver : undefined;
    if (lookup) return this.put(lookup.value, span);
    this.carriers.add(variable);
    return undefined;
  }

  private makerOf(temporary: Variable): CallInstruction | undefined {
    return instructionsOf(this.ir).find(
      (step): step is CallInstruction =>
        step.kind === "call" && step.result?.kind === "variable" && step.result.variable === temporary,
    );
  }

  private noteAt(span: Span, what: string): Evidence {
    return { span, note: `\`${this.ir.definition.name}\` ${what}` };
  }

  private holds(operand: Operand): boolean {
    if (operand.kind === "variable") return this.carriers.has(operand.variable);
    if (operand.kind === "offset") return this.holds(operand.base);
    if (operand.kind !== "load") return false;
    return operand.address.kind === "variable"
      ? this.holds(operand.address)
      : this.cargo === "closure" && operand.address.kind === "load" && this.holds(operand.address);
  }

  /** Whether the value of an expression has a copy of the function object in it. */
  private isIn(node: Expression): boolean {
    if (this.cargo !== "closure") return false;
    const isCarrier = (name: string): boolean => [...this.carriers].some((carrier) => carrier.name === name);
    switch (node.kind) {
      case "name":
        return isCarrier(node.name);
      case "list":
        return node.items.some((item) => this.isIn(item));
      case "call":
        return WRAPS.test(calleeName(node.callee)) && node.args.some((argument) => this.isIn(argument));
      case "lambda":
        return (
          node.captures.some(({ initializer }) => initializer && this.isIn(initializer)) ||
          [...outerNamesOf(node).keys()].some(isCarrier)
        );
      default:
        return false;
    }
  }
}

function isPointer(type: Variable["type"] | undefined): boolean {
  return type !== undefined && (categoryOf(type) === "pointer" || categoryOf(type) === "view");
}

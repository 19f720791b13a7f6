/** A function as a control-flow graph of a few instructions. Operands have no effects; objects go by address. */
import { memoize } from "../../base/core/memoize.js";
import { countScanned, scannedOnEachUse } from "../../base/core/scanning.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../index/definition.js";
import type { Callee } from "../sema/callees.js";
import type { ClassInfo } from "../sema/class-info.js";
import type { Type } from "../sema/type.js";
import type { Context } from "../sema/types.js";
import type { Block as BlockSyntax, Expression, If, Lambda, Statement } from "../syntax/ast.js";

export interface Variable {
  id: number;
  name: string;
  type: Type;
  role: "parameter" | "local" | "temporary" | "result";
  span: Span;
  /** What a temporary holds. */
  source?: Expression;
  /** The function of a `cleanup` attribute. */
  cleanup?: Callee;
  /** Tested or returned, so that paths which disagree on it are worth keeping apart. */
  isFlag: boolean;
  /** It may be read through a pointer or a reference, at any time. */
  isAddressTaken?: boolean;
  /** The hidden iterator of a loop over a range. */
  isCursor: boolean;
  /** No block after this one reads it. */
  lastBlock: number;
}

/** The variables alive at some point, innermost first. */
export interface Scope {
  variable: Variable;
  outer: Scope | undefined;
}

export type Operand =
  | { kind: "constant"; value: number }
  | { kind: "unknown"; isPositive?: boolean }
  | { kind: "symbol"; name: string; isPositive: boolean }
  | { kind: "literal"; text: string }
  /** These four are addresses. */
  | { kind: "variable"; variable: Variable }
  | { kind: "global"; name: string; isDeclared: boolean }
  | { kind: "field"; base: Operand; name: string; record?: ClassInfo | undefined }
  | { kind: "element"; base: Operand; index: Operand }
  /** A pointer into the contents of the container at `base`. */
  | { kind: "inside"; base: Operand; source: Expression }
  | { kind: "load"; address: Operand; source: Expression }
  | { kind: "offset"; base: Operand; by: Operand }
  | { kind: "not"; operand: Operand }
  | { kind: "binary"; operator: string; left: Operand; right: Operand };

export interface Argument {
  value: Operand;
  /** Where a value lives, for a callee that takes it by reference. */
  address: Operand | undefined;
  type: Type;
  /** Passed through `std::move`, or a temporary. */
  isMoved: boolean;
  source: Expression;
}

/** Where an exception goes: to each of `blocks`, once the variables inside `scope` have ended. */
export interface Handler {
  blocks: Block[];
  scope: Scope | undefined;
}

export interface Unwinding {
  scope: Scope | undefined;
  handler: Handler | undefined;
}

export interface CallInstruction {
  kind: "call";
  /** A function, or a method of a standard class, or the construction of the receiver. */
  form: "function" | "standard" | "construct";
  callee: Callee;
  receiver: Argument | undefined;
  args: Argument[];
  /** The address of the function object that is called. */
  target: Operand | undefined;
  /** The address that takes the result. */
  result: Operand | undefined;
  /** The author does not look at the result. */
  isIgnored: boolean;
  /** The result goes straight into a field or a global, and so decides nothing here. */
  isStored: boolean;
  /** The branch of an `if` whose last statement this is. */
  endsBranch: Span | undefined;
  unwinding: Unwinding;
  source: Expression;
}

export type Departure = "return" | "throw" | "break" | "continue" | "goto" | "scope" | "statement";

export interface LoopInfo {
  /** Variables that the loop steps, with 1 for one that only grows. */
  counters: Map<Variable, number>;
  depth: number;
  /** What holds at the start of each turn, if the condition is a plain comparison. */
  condition?: Operand;
  syntax: Statement;
  scope: Scope | undefined;
}

export interface CapturedVariable {
  variable: Variable;
  byReference: boolean;
  /** The body names it, and does not only list it. */
  isUsed: boolean;
  /** A continuation inside the body refers to it, and so runs after the lambda has returned. */
  isContinued: boolean;
}

export type Instruction =
  | CallInstruction
  | { kind: "assign"; target: Operand; value: Operand; span: Span; source: Expression | undefined }
  | { kind: "new"; result: Operand; type: Type; isArray: boolean; source: Expression }
  | { kind: "delete"; pointer: Argument; isArray: boolean; source: Expression }
  /** `pointers` are the other addresses that its body gets: `this`, and those that initializers give. */
  | { kind: "closure"; result: Operand; captures: CapturedVariable[]; pointers: Operand[]; source: Expression }
  /** Makes a view from an object of one of the project's classes. */
  | { kind: "view"; result: Operand; owner: Argument; source: Expression }
  /** Uses what a pointer points to. */
  | { kind: "read"; value: Operand; source: Expression }
  /** Hands a value, or with `contents` what lies at it, to code that is not followed. */
  | { kind: "escape"; value: Operand; contents: boolean; span: Span }
  /** The path has taken none of the arms of an `if` and its `else if`s. */
  | { kind: "no-else"; arms: If[]; scope: Scope | undefined; span: Span }
  | { kind: "end"; variables: Variable[]; departure: Departure; span: Span }
  | { kind: "enter-loop"; loop: LoopInfo };

export type Terminator =
  | { kind: "jump"; target: Block; via?: Span }
  | {
      kind: "branch";
      condition: Operand;
      whenTrue: Block;
      whenFalse: Block;
      subjects: Subject[];
      span: Span;
      source?: Expression;
    }
  | { kind: "return"; span: Span }
  | { kind: "throw"; unwinding: Unwinding; span: Span }
  | { kind: "stop" };

/** Something that conditions test. What is known of it matters until the last block that tests it. */
export interface Subject {
  lastBlock: number;
  tests: number;
}

export interface Block {
  /** Source order: a jump to a lower index closes a loop. -1 until it is placed. */
  index: number;
  instructions: Instruction[];
  terminator: Terminator;
  /** Set on the first block of a loop's body. */
  turnOf?: LoopInfo;
  /** The loop that it follows. */
  endOf?: LoopInfo;
}

/** What a local name stands for. Statics, and the variables that a lambda captures, live outside the function. */
export type Local = { variable: Variable } | { outside: Operand; type: Type };

export interface LambdaBody {
  node: Lambda;
  context: Context;
  captured: ReadonlyMap<string, Local>;
  /** The type of `this` around it. */
  self: Type | undefined;
  isCoroutine: boolean;
  isMutable: boolean;
}

/** What the code shows of arrays and sizes. Only the check of bounds needs it. */
export interface Layout {
  /** By the operand that gives the array's address. */
  arrays: Map<Operand, { length: Operand; type: Type; source: Expression }>;
  /** Each `base[index]` and `*base` of a pointer or an array, whose type is `of`. */
  subscripts: Map<Expression, { of: Type; base: Operand; index: Operand }>;
  /** The type that each `sizeof` measures. */
  measured: Map<Expression, Type>;
}

/** A `std::move` of a local, with the reads of it that may come before or after. */
export interface Move {
  variable: Variable;
  /** In the argument list that it is an argument of. */
  sibling: Expression | undefined;
  /** In an argument list further out. */
  outer: Expression | undefined;
}

export interface FunctionIR {
  definition: Definition;
  /** A method's receiver comes first. */
  parameters: Variable[];
  hasReceiver: boolean;
  result: Variable;
  blocks: Block[];
  layout: Layout;
  /** The bodies of its lambdas, each of which `lowerLambdaBody` makes a function of its own. */
  lambdas: LambdaBody[];
  moves: ReadonlyMap<Expression, Move>;
  isLambda: boolean;
  isCoroutine: boolean;
  /** From each `co_await` or `co_yield` to the end of its statement. */
  suspensions: Span[];
  body: BlockSyntax;
  isCpp: boolean;
}

/** The operator that subtracts one pointer from another. */
export const DISTANCE = "distance";

export const ZERO: Operand = { kind: "constant", value: 0 };
export const UNKNOWN_VALUE: Operand = { kind: "unknown" };

/** The fields in which smart pointers keep their pointer. */
export const OWNED_SLOT = "#owned";
export const SHARED_SLOT = "#shared";

/** The field that stands for whatever a library keeps in a struct that it has set up. */
export const HELD_SLOT = "#held";
/** The field that stands for the last raw owner put into a local container. */
export const ELEMENT_SLOT = "#element";
/** The field that stands for a view that was put into a container of views. */
export const LENT_SLOT = "#lent";
/** The field in which a function object keeps its lambda. */
export const CLOSURE_SLOT = "#closure";

export function addressOf(variable: Variable): Operand {
  return { kind: "variable", variable };
}

export function variablesBetween(inner: Scope | undefined, outer: Scope | undefined): Variable[] {
  const variables: Variable[] = [];
  let scope = inner;
  for (; scope && scope !== outer; scope = scope.outer) variables.push(scope.variable);
  if (scope === outer) return variables;
  // `outer` lies on another branch, as the label of a `goto` may.
  const kept = new Set<Variable>();
  for (scope = outer; scope; scope = scope.outer) kept.add(scope.variable);
  return variables.filter((variable) => !kept.has(variable));
}

export function spanOf(instruction: Instruction): Span | undefined {
  switch (instruction.kind) {
    case "assign":
    case "end":
    case "escape":
    case "no-else":
      return instruction.span;
    case "enter-loop":
      return undefined;
    default:
      return instruction.source.span;
  }
}

/** For a search through all of them. */
export function blocksOf({ blocks }: FunctionIR): Block[] {
  countScanned(blocks.length);
  return blocks;
}

/** Everyone who asks gets the same list. */
export const instructionsOf = scannedOnEachUse(
  memoize(({ blocks }: FunctionIR) => blocks.flatMap(({ instructions }) => instructions)),
  ({ length }) => length,
);

export const callsOf = scannedOnEachUse(
  memoize((ir: FunctionIR) => instructionsOf(ir).filter((step) => step.kind === "call")),
  ({ length }) => length,
);

export function operandsOf(step: Instruction | Terminator): Operand[] {
  if (step.kind === "assign") return [step.value, step.target];
  if (step.kind === "call") return [...(step.receiver ? [step.receiver] : []), ...step.args].map(({ value }) => value);
  if (step.kind === "delete") return [step.pointer.value];
  return step.kind === "branch" ? [step.condition] : step.kind === "read" || step.kind === "escape" ? [step.value] : [];
}

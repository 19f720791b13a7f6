import { cached } from "../../base/core/collections.js";
import { languageOf } from "../sema/front-end.js";
import type { Program } from "../sema/program.js";
import type { Type } from "../sema/type.js";
import type { Context } from "../sema/types.js";
import type { Block as BlockSyntax, Expression, Name, TypeName } from "../syntax/ast.js";
import { Builder } from "./builder.js";
import {
  addressOf,
  type Block,
  type FunctionIR,
  type Local,
  type Move,
  type Operand,
  type Scope,
  type Variable,
} from "./ir.js";

/** A lowered expression: a value, or the address of one. An object is always given by its address. */
export interface Lowered {
  type: Type;
  operand: Operand;
  isAddress: boolean;
  isMoved: boolean;
  /** The temporary that this is, or is a field of. */
  temporary: Variable | undefined;
}

export interface JumpTarget {
  block: Block;
  scope: Scope | undefined;
}

/** The state of lowering one function, shared by the files that lower its parts. */
export class Lowering {
  readonly builder = new Builder();
  readonly lambdas: FunctionIR["lambdas"] = [];
  readonly layout: FunctionIR["layout"] = { arrays: new Map(), subscripts: new Map(), measured: new Map() };
  /** The function that each local function pointer stands for, unless it is assigned to later. */
  readonly aliases = new Map<string, Name>();
  /** Calls that are taken to make a string if they have no declaration in reach. */
  readonly textOwners = new Set<Expression>();
  readonly moves = new Map<Expression, Move>();
  /** The argument lists that are being lowered, outermost first. Their arguments are evaluated in no fixed order. */
  readonly openArguments: { nodes: Expression[]; current: Expression }[] = [];
  readonly labels = new Map<string, JumpTarget>();
  /** Run at the end, when every label is known. */
  readonly patches: (() => void)[] = [];
  readonly names: Map<string, Local>;
  readonly isCpp: boolean;
  receiver: Lowered | undefined;
  breakTarget: JumpTarget | undefined;
  continueTarget: JumpTarget | undefined;
  cases: Map<object, Block> | undefined;
  loopDepth = 0;
  conditionDepth = 0;
  result!: Variable;
  body!: BlockSyntax;
  /** Each name that was bound, with what it stood for until then. */
  private readonly shadowed: { name: string; before: Local | undefined }[] = [];

  constructor(
    readonly program: Program,
    readonly definition: FunctionIR["definition"],
    public context: Context,
    captured: ReadonlyMap<string, Local>,
  ) {
    this.names = new Map(captured);
    this.isCpp = languageOf(context.file) === "cpp";
  }

  resolve(type: TypeName): Type {
    return this.program.types.resolve(type, this.context);
  }

  bind(name: string, local: Local): void {
    this.shadowed.push({ name, before: this.names.get(name) });
    this.names.set(name, local);
  }

  /** Runs `body`, and then forgets the names that it bound. */
  withOwnNames(body: () => void): void {
    const { shadowed, names, context } = this;
    const count = shadowed.length;
    body();
    while (shadowed.length > count) {
      const { name, before } = shadowed.pop() as (typeof shadowed)[number];
      if (before) names.set(name, before);
      else names.delete(name);
    }
    this.context = context;
  }

  label(name: string): JumpTarget {
    return cached(this.labels, name, () => ({ block: this.builder.newBlock(), scope: undefined }));
  }

  assign(target: Operand, value: Operand, span: Expression["span"], source?: Expression): void {
    this.builder.emit({ kind: "assign", target, value, span, source });
  }

  /** Evaluates `value` now, before later effects can change it. */
  hold(value: Operand, type: Type, source: Expression): Operand {
    const address = addressOf(this.builder.temporary(type, source));
    this.assign(address, value, source.span);
    return { kind: "load", address, source };
  }
}

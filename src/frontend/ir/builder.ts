import { cached } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import type { Type } from "../sema/type.js";
import type { Expression } from "../syntax/ast.js";
import {
  variablesBetween,
  type Block,
  type CallInstruction,
  type Departure,
  type Handler,
  type Instruction,
  type Operand,
  type Scope,
  type Subject,
  type Terminator,
  type Unwinding,
  type Variable,
} from "./ir.js";

export type CallParts = Pick<CallInstruction, "form" | "callee" | "receiver" | "args" | "isIgnored" | "source"> &
  Partial<Pick<CallInstruction, "target">>;

const STOP: Terminator = { kind: "stop" };

/** Lays down blocks in source order, and keeps track of which variables are alive and when each is last needed. */
export class Builder {
  readonly blocks: Block[] = [];
  scope: Scope | undefined;
  handler: Handler | undefined;
  private current: Block;
  private readonly variables: Variable[] = [];
  private readonly backEdges: { first: number; last: number }[] = [];
  private readonly subjects = new Map<string, Subject>();

  constructor() {
    this.current = this.newBlock();
    this.place(this.current);
  }

  get unwinding(): Unwinding {
    return { scope: this.scope, handler: this.handler };
  }

  get index(): number {
    return this.current.index;
  }

  newBlock(): Block {
    return { index: -1, instructions: [], terminator: STOP, turnOf: undefined, endOf: undefined };
  }

  place(block: Block): void {
    block.index = this.blocks.push(block) - 1;
    this.current = block;
  }

  emit(instruction: Instruction): void {
    this.current.instructions.push(instruction);
    if (instruction.kind === "assign") [instruction.target, instruction.value].forEach(this.need);
    if (instruction.kind === "call")
      for (const given of [instruction.receiver, ...instruction.args]) this.need(given?.value);
  }

  /** An operand is read where it is used, which for `p` in `f(p, a ? b : c)` is some blocks after it was lowered. */
  private readonly need = (operand: Operand | undefined): void => {
    if (!operand) return;
    if (operand.kind === "variable") operand.variable.lastBlock = Math.max(operand.variable.lastBlock, this.index);
    else if (operand.kind === "load") this.need(operand.address);
    else if (operand.kind === "not") this.need(operand.operand);
    else if (operand.kind === "binary") [operand.left, operand.right].forEach(this.need);
    else if ("base" in operand) this.need(operand.base);
  };

  call({ form, callee, receiver, args, isIgnored, source, target }: CallParts, result: Operand | undefined): void {
    const { unwinding } = this;
    this.emit({
      kind: "call",
      form,
      callee,
      receiver,
      args,
      target,
      result,
      isIgnored,
      isStored: false,
      endsBranch: undefined,
      unwinding,
      source,
    });
  }

  markStored(source: Expression): void {
    const call = this.latestCall(source);
    if (call) call.isStored = true;
  }

  /** The call that `source` stands for, if it lies in the current block. */
  latestCall(source: Expression): CallInstruction | undefined {
    return this.current.instructions.findLast(
      (step): step is CallInstruction => step.kind === "call" && step.source === source,
    );
  }

  /** Ends the current block, and goes on in `next` or else in a block that nothing reaches yet. */
  finish(terminator: Terminator, next = this.newBlock()): void {
    this.current.terminator = terminator;
    if (terminator.kind === "branch") this.need(terminator.condition);
    this.place(next);
  }

  fallInto(block: Block): void {
    this.finish({ kind: "jump", target: block }, block);
  }

  /** A variable that no scope holds. */
  create(name: string, type: Type, role: Variable["role"], span: Span): Variable {
    const variable: Variable = {
      id: this.variables.length,
      name,
      type,
      role,
      span,
      source: undefined,
      cleanup: undefined,
      isFlag: false,
      isAddressTaken: false,
      isCursor: false,
      lastBlock: this.index,
    };
    this.variables.push(variable);
    return variable;
  }

  declare(variable: Variable): Variable {
    this.scope = { variable, outer: this.scope };
    return variable;
  }

  temporary(type: Type, source: Expression): Variable {
    const variable = this.declare(this.create("", type, "temporary", source.span));
    variable.source = source;
    variable.isFlag = true;
    variable.lastBlock = Infinity;
    return variable;
  }

  /** A reference keeps a temporary alive past its statement. */
  extend(temporary: Variable, name: string): void {
    temporary.name = name;
    temporary.role = "local";
  }

  /** Ends the variables inside `outer` on a path that leaves them. */
  leave(outer: Scope | undefined, departure: Departure, span: Span): void {
    const variables = variablesBetween(this.scope, outer);
    if (variables.length > 0) this.emit({ kind: "end", variables, departure, span });
  }

  /** Ends the temporaries made since `outer`. Variables declared meanwhile live on. */
  endTemporaries(outer: Scope | undefined, span: Span): void {
    if (this.scope === outer) return;
    const made = variablesBetween(this.scope, outer);
    const variables = made.filter(({ role }) => role === "temporary");
    if (variables.length === 0) return;
    this.emit({ kind: "end", variables, departure: "statement", span });
    this.scope = outer;
    for (const variable of made.reverse()) if (variable.role !== "temporary") this.declare(variable);
  }

  subject(spelling: string): Subject {
    const subject = cached(this.subjects, spelling, () => ({ lastBlock: 0, tests: 0 }));
    subject.lastBlock = this.index;
    subject.tests++;
    return subject;
  }

  /** Whatever is needed from block `first` on is needed until here, since control may go back there. */
  keepAliveSince(first: number): void {
    this.backEdges.push({ first, last: this.index });
  }

  /** Called once the last block is laid down. Doing this at each loop would cost every variable for every loop. */
  settleLifetimes(): void {
    const neededUntil = this.blocks.map(({ index }) => index);
    for (const { first, last } of this.backEdges.toReversed())
      neededUntil.fill(neededUntil[last] as number, first, last);
    for (const item of [...this.variables, ...this.subjects.values()])
      item.lastBlock = neededUntil[item.lastBlock] ?? item.lastBlock;
  }
}

/** One function, to be read: what its names mean, the types of its expressions, and what its calls run. */
import { groupBy, isDefined } from "../../base/core/collections.js";
import { LimitExceeded } from "../../base/core/limits.js";
import { memoize } from "../../base/core/memoize.js";
import { contains, type SourceFile, type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { irOf } from "../../frontend/ir/ir-of.js";
import { callsOf, instructionsOf, type CallInstruction, type FunctionIR, type Variable } from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import type { Program } from "../../frontend/sema/program.js";
import { pointee, pointerTo, type Type } from "../../frontend/sema/type.js";
import type { Block, Declaration, Declarator, Expression, FunctionSyntax } from "../../frontend/syntax/ast.js";
import { walk, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import { Flow } from "./flow.js";
import { findAll, isChanged, parentOf, type Found, type Of } from "./tree.js";

export interface Lowered {
  program: Program;
  syntax: FunctionSyntax;
  ir: FunctionIR;
}

export interface Local {
  declaration: Declaration | Of<"range-for">;
  declarator: Declarator;
  /** The block or statement in which it lives. */
  scope: SyntaxNode;
  isStatic: boolean;
}

/** How many calls deep a fix reads. What lies deeper counts as out of reach. */
const MAX_CALL_DEPTH = 3;

/** A `Code` reads through its revision, so only the IR beneath it is shared with others. */
const calleesIn = memoize((program: Program) => memoize((definition: Definition) => codeOf(program, definition)));

export class Code implements Lowered {
  readonly program: Program;
  readonly syntax: FunctionSyntax;
  readonly ir: FunctionIR;
  readonly definition: Definition;
  readonly file: SourceFile;
  readonly root: Block;
  readonly isCpp: boolean;
  readonly locals: Local[];
  /** The variables that are declared at each offset. */
  private readonly variables: Map<number, Variable[]>;
  private readonly localsByName: Map<string | undefined, Local[]>;
  private readonly calls: Map<SyntaxNode, CallInstruction[]>;
  private knownFlow: Flow | undefined;

  constructor({ program, syntax, ir }: Lowered) {
    this.program = program;
    this.syntax = syntax;
    this.ir = ir;
    this.definition = ir.definition;
    this.file = ir.definition.file.source;
    this.root = syntax.body;
    this.isCpp = ir.isCpp;
    this.locals = findAll(this.root, "declaration", "range-for").flatMap(({ node, ancestors }): Local[] =>
      node.kind === "range-for"
        ? [{ declaration: node, declarator: node.element, scope: node, isStatic: false }]
        : node.declarators.map((declarator) => ({
            declaration: node,
            declarator,
            scope: ancestors.at(-1) ?? this.root,
            isStatic: node.isStatic,
          })),
    );
    this.localsByName = groupBy(this.locals, ({ declarator }) => declarator.name);
    this.calls = groupBy(callsOf(ir), ({ source }) => source);
    const ended = new Set(instructionsOf(ir).flatMap((step) => (step.kind === "end" ? step.variables : [])));
    this.variables = groupBy(ended, ({ span }) => span.start);
  }

  get flow(): Flow {
    return (this.knownFlow ??= new Flow(this.root));
  }

  /** The nodes that hold `span`, outermost first. */
  pathTo(span: Span): SyntaxNode[] {
    let path: SyntaxNode[] = [];
    walk(this.root, (node, ancestors) => {
      if (!contains(node.span, span)) return false;
      // Code from one macro all has the same span, so the narrowest node decides before the deepest.
      const [own, best] = [node, path.at(-1) ?? this.root].map(({ span }) => span.end - span.start) as [number, number];
      if (own < best || (own === best && ancestors.length >= path.length)) path = [...ancestors, node];
      return true;
    });
    return path;
  }

  namesakes(name: string | undefined): Local[] {
    return this.localsByName.get(name) ?? [];
  }

  /** The local that `name` means at `span`. */
  local(name: string | undefined, span: Span): Local | undefined {
    return this.namesakes(name).findLast(
      ({ declarator, scope }) => declarator.span.start <= span.start && contains(scope.span, span),
    );
  }

  /** Whether each name means at `to` what it means at `from`: it is in scope, and nothing shadows it. */
  meansTheSame(names: string[], from: Span, to: Span): boolean {
    return names.every((name) => this.local(name, from) === this.local(name, to));
  }

  parameter(name: string | undefined): Variable | undefined {
    return this.ir.parameters.find((parameter) => parameter.name === name);
  }

  /** Whether `name` is a local or a parameter that ends with the call, and refers to nothing else. */
  isAutomatic(name: string | undefined, span: Span): boolean {
    const local = this.local(name, span);
    return local ? !local.isStatic && !local.declarator.type.reference : this.parameter(name)?.type.reference === "";
  }

  typeOfLocal({ declarator: { span, name } }: Local): Type | undefined {
    return this.variables.get(span.start)?.find((variable) => variable.name === name)?.type;
  }

  /** The type of the field of `this` that a bare name means. */
  fieldNamed(name: string, span: Span): Type | undefined {
    const { types } = this.program;
    const { record } = types.contextOf(this.definition);
    const isHidden = this.local(name, span) ?? this.parameter(name);
    return record && !isHidden ? types.field(types.typeOfClass(record), name)?.type : undefined;
  }

  /** The type of a variable or of a path from one, and of a call's result. Casts are looked through. */
  typeOf(expression: Expression): Type | undefined {
    const node = withoutCasts(expression);
    if (node.kind === "call") return this.callAt(node)?.callee.returns;
    if (node.kind === "this") return this.ir.hasReceiver ? this.ir.parameters[0]?.type : undefined;
    if (node.kind === "name") {
      const local = this.local(node.name, node.span);
      return local
        ? this.typeOfLocal(local)
        : (this.parameter(node.name)?.type ?? this.fieldNamed(node.name, node.span));
    }
    const inner = node.kind === "member" || node.kind === "index" ? node.object : node.kind === "unary" && node.operand;
    const type = inner ? this.typeOf(inner) : undefined;
    if (!type) return undefined;
    if (node.kind === "member") return this.program.types.field(node.isArrow ? pointee(type) : type, node.name)?.type;
    if (node.kind === "unary" && node.operator !== "*") return node.operator === "&" ? pointerTo(type) : undefined;
    return pointee(type);
  }

  /** Whether a mention is assigned or stepped, or is given to something that could do that. */
  mayChange(use: Found): boolean {
    const parent = parentOf(use);
    if (parent?.kind === "declaration") return parent.declarators.some(({ type }) => type.reference !== "");
    if (!this.isCpp || parent?.kind !== "call") return isChanged(use);
    const { callee } = this.callAt(parent) ?? {};
    const wanted = callee?.signature?.parameters[parent.args.findIndex((one) => one === use.node)]?.type;
    return wanted ? wanted.reference !== "" : !callee?.model && !callee?.signature;
  }

  callAt(source: SyntaxNode): CallInstruction | undefined {
    return this.calls.get(source)?.[0];
  }

  /** Everything that a call may run, or undefined if any of it is out of reach. */
  bodiesOf(callee: Callee | undefined, depth = 0): Code[] | undefined {
    if (!callee?.bodies.length || callee.hasOtherBodies || depth >= MAX_CALL_DEPTH) return undefined;
    const bodies = callee.bodies.map(calleesIn(this.program));
    return bodies.every(isDefined) ? bodies : undefined;
  }
}

function codeOf(program: Program, definition: Definition): Code | undefined {
  try {
    const { syntax, ir } = irOf(program, definition);
    return ir && new Code({ program, syntax, ir });
  } catch (error) {
    if (error instanceof LimitExceeded) return undefined;
    throw error;
  }
}

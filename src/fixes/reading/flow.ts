/** What may run after what, judging by the syntax alone: every branch may go either way. */
import type { Statement } from "../../frontend/syntax/ast.js";
import { walk, type SyntaxNode } from "../../frontend/syntax/walk.js";
import { findAll, isJump, isLoop } from "./tree.js";

/** A simple statement, or an expression in the head of a compound one. */
export type Step = SyntaxNode;

interface Targets {
  break: SyntaxNode[];
  continue: SyntaxNode[];
  handlers: SyntaxNode[];
  /** Collects the cases of the nearest `switch`. */
  cases: SyntaxNode[];
}

export class Flow {
  readonly steps = new Set<Step>();
  private readonly successors = new Map<SyntaxNode, SyntaxNode[]>();
  private readonly owners = new Map<SyntaxNode, Step>();
  private readonly labels: Map<string, SyntaxNode>;

  constructor(root: Statement) {
    this.labels = new Map(findAll(root, "label").map(({ node }) => [node.label, node]));
    this.link(root, [], { break: [], continue: [], handlers: [], cases: [] });
  }

  /** The step that `node` is part of. A compound statement stands for the moment before it. */
  stepOf(node: SyntaxNode): Step {
    return this.owners.get(node) ?? node;
  }

  /** What may run after `from`. The search takes in the steps that `endsAt` picks, and goes no further there. */
  after(from: SyntaxNode, endsAt: (step: Step) => boolean = () => false): Set<SyntaxNode> {
    const reached = new Set(this.successors.get(this.stepOf(from)));
    for (const node of reached)
      if (!this.steps.has(node) || !endsAt(node)) this.successors.get(node)?.forEach((next) => reached.add(next));
    return reached;
  }

  stepsAfter(from: SyntaxNode, endsAt?: (step: Step) => boolean): Step[] {
    return [...this.after(from, endsAt)].filter((node) => this.steps.has(node));
  }

  /** Links `parts` to run one after the other, and returns where they start. */
  private chain(parts: (SyntaxNode | undefined)[], next: SyntaxNode[], targets: Targets): SyntaxNode[] {
    return parts.reduceRight((following, part) => (part ? [this.link(part, following, targets)] : following), next);
  }

  private link(node: SyntaxNode, next: SyntaxNode[], targets: Targets): SyntaxNode {
    this.successors.set(node, this.successorsOf(node, next, targets));
    return node;
  }

  private successorsOf(node: SyntaxNode, next: SyntaxNode[], targets: Targets): SyntaxNode[] {
    const chain = (parts: (SyntaxNode | undefined)[], then = next, inner: Partial<Targets> = {}): SyntaxNode[] =>
      this.chain(parts, then, { ...targets, ...inner });
    switch (node.kind) {
      case "block":
        return chain(node.statements);
      case "if":
        return chain([...node.setup, node.condition], [...chain([node.then]), ...chain([node.otherwise])]);
      case "loop": {
        const test = chain([...node.setup, node.condition], isLoop(node) ? [node.body, ...next] : next);
        const again = chain([node.step], test);
        const body = chain([node.body], again, { break: next, continue: again });
        return chain([node.initializer], node.form === "do" ? body : test);
      }
      case "range-for": {
        const again = [node.body, ...next];
        chain([node.body], again, { break: next, continue: again });
        return chain([node.range], again);
      }
      case "switch": {
        const cases: SyntaxNode[] = [];
        chain([node.body], next, { break: next, cases });
        return chain([...node.setup, node.value], [...cases, ...next]);
      }
      case "try": {
        const handlers = node.handlers.flatMap(({ body }) => chain([body]));
        return chain([node.body], next, { handlers: [...handlers, ...targets.handlers] });
      }
      case "case":
        targets.cases.push(node);
        return next;
      default:
        return this.afterStep(node, next, targets);
    }
  }

  private afterStep(node: Step, next: SyntaxNode[], targets: Targets): SyntaxNode[] {
    this.steps.add(node);
    walk(node, (part) => void this.owners.set(part, node));
    // A statement expression may hold a jump too.
    const jumps = findAll(node, "goto", "break", "continue").flatMap(({ node: jump }) =>
      jump.kind === "goto" ? (this.labels.get(jump.label) ?? []) : targets[jump.kind],
    );
    const mayThrow = node.kind === "throw" || findAll(node, "call", "new").length > 0;
    return [...(isJump(node) ? [] : next), ...jumps, ...(mayThrow ? targets.handlers : [])];
  }
}

/**
 * Asks about a test of whether memory may be reused that has lost a comparison of type, size or device, or admits more
 * kinds. Such code allocates nothing, so this rule alone is led by names, and misses tests with other names.
 */
import { wordsOf, type Pass } from "../../analysis/facts.js";
import { textOf, type Span } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callersOf } from "../../frontend/sema/mentions.js";
import type { Binary, Expression, Statement } from "../../frontend/syntax/ast.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { isShouted } from "../../frontend/syntax/tokens.js";
import { calleeName, spell, walk, withoutCasts } from "../../frontend/syntax/walk.js";
import type { Comparison, Rule } from "../rule.js";

/** A comparison that must come out one way for the function to say yes. */
interface Requirement {
  comparison: Binary;
  /** What is compared, as the words of its last name. */
  property: string;
  /** The named constant that it may equal, if it is compared with one. */
  admits: string | undefined;
  statement: Statement;
}

const REUSE = /re_?us(e|able)|recycl|in_?place|(?<!thread_?|connection_?|conn_?|max_?|avg_?)pool(?!ing)/i;
const PROPERTY = /^(d?type|kind|size|bytes|capacity|device|dev|place)$/;
const MAX_CALLER_FILES = 3;

function speaksOfReuse(pass: Pass, definition: Definition): boolean {
  if (REUSE.test(definition.qualifiedName)) return true;
  return callersOf(pass.program, definition.name, MAX_CALLER_FILES).some((caller) =>
    /re_?us(e|able)|recycl/i.test(caller.qualifiedName),
  );
}

function requirements({ syntax }: Pass): Requirement[] {
  const initializers = new Map<string, Expression>();
  const found: Requirement[] = [];
  const lastName = (side: Expression, depth = 0): string => {
    const plain = withoutCasts(side);
    const initializer = plain.kind === "name" && depth < 4 ? initializers.get(plain.name) : undefined;
    return initializer ? lastName(initializer, depth + 1) : calleeName(plain.kind === "call" ? plain.callee : plain);
  };
  const collect = (condition: Expression, mustHold: boolean, statement: Statement): void => {
    if (condition.kind === "unary" && condition.operator === "!")
      return collect(condition.operand, !mustHold, statement);
    if (condition.kind !== "binary") return;
    const { operator, left, right } = condition;
    if (operator === "&&" || operator === "||")
      return [left, right].forEach((side) => collect(side, mustHold, statement));
    const constant = [left, right].find(
      (side) => side.kind === "name" && (side.scope.length > 0 || isShouted(side.name) || /^k[A-Z]/.test(side.name)),
    );
    const property = wordsOf(lastName(constant === left ? right : left)).filter((word) => word !== "get");
    const isEquality = operator === (mustHold ? "==" : "!=");
    const isRelevant = constant
      ? isEquality
      : (isEquality || /^[<>]=?$/.test(operator)) && left.kind !== "number" && right.kind !== "number";
    if (isRelevant && property.some((word) => PROPERTY.test(word)))
      found.push({
        comparison: condition,
        property: property.join(" "),
        admits: constant && calleeName(constant),
        statement,
      });
  };
  walk(syntax.body, (node) => {
    if (node.kind === "declaration")
      for (const { name, initializer } of node.declarators) if (initializer) initializers.set(name, initializer);
    if (node.kind === "return" && node.value) collect(node.value, true, node);
    const verdict =
      node.kind === "if" ? (node.then.kind === "block" ? node.then.statements.at(-1) : node.then) : undefined;
    if (node.kind === "if" && verdict?.kind === "return" && verdict.value?.kind === "number")
      collect(node.condition, verdict.value.value !== 0, node);
    return node.kind !== "lambda";
  });
  return found;
}

/** Whether the change has another function read a property, as one does that takes a comparison over. */
function readsAnew({ program }: Pass, other: Definition, accessor: string, isAdded: (span: Span) => boolean): boolean {
  if (!other.text.includes(accessor)) return false;
  const body = program.frontEnd.syntax(other)?.body;
  let isRead = body === undefined;
  if (body)
    walk(body, (node) => {
      isRead ||= (node.kind === "member" || node.kind === "name") && node.name === accessor && isAdded(node.span);
      return !isRead;
    });
  return isRead;
}

const comparison: Comparison = {
  isConcerned: ({
    head: {
      definition,
      passes: [pass],
    },
    removed,
    added,
  }) =>
    pass !== undefined &&
    /^_?bool$/i.test(pass.syntax.signature.returns.name) &&
    [removed, added].some((text) => /[=!<>]=|[<>] /.test(text)) &&
    speaksOfReuse(pass, definition),
  compare({ base, head, successorOf, others, isAdded }) {
    const [old, pass] = [base.passes[0], head.passes[0]];
    if (!old || !pass) return [];
    const [before, after] = [requirements(old), requirements(pass)];
    const fault = (lost: Requirement, now: Requirement | undefined, message: string): Fault[] => {
      const place = now?.statement.span ?? successorOf(lost.statement.span);
      const at = now?.comparison.span ?? place;
      const trace = [{ span: at, note: `The test was ${code(textOf(lost.comparison.span))}` }];
      const cause = { kind: "lost-test", before: lost.statement.span, after: place } as const;
      return [
        {
          rule: "reuse-check-weakened",
          restsOn: ["base", "name"],
          definition: head.definition,
          pass,
          cause,
          at,
          origin: at,
          subject: lost.property,
          message,
          trace,
          evidence: [],
        },
      ];
    };
    const name = code(head.definition.qualifiedName);
    for (const now of after) {
      const known = before.filter(({ property, admits }) => admits && property === now.property);
      const keepsAll = known.every(({ admits }) => after.some((other) => other.admits === admits));
      if (now.admits && known[0] && keepsAll && !known.some(({ admits }) => admits === now.admits))
        return fault(
          known[0],
          now,
          `${name} now also admits ${code(now.admits)}. Can memory of one kind end up reused for another?`,
        );
    }
    const text = codeOf(head.definition);
    const lost = before.find(({ property, comparison }) => {
      const accessor = calleeName(comparison.left.kind === "call" ? comparison.left.callee : comparison.left);
      const hasMoved =
        accessor === "" ||
        (comparison.left.kind !== "name" &&
          (text.includes(accessor) || others("head").some((other) => readsAnew(pass, other, accessor, isAdded))));
      return !hasMoved && after.length < before.length && !after.some((now) => now.property === property);
    });
    return lost
      ? fault(
          lost,
          undefined,
          `${name} no longer compares ${code(spell(lost.comparison))}. Can memory that does not fit now be reused?`,
        )
      : [];
  },
};

export const reuseCheckWeakened = {
  id: "reuse-check-weakened",
  kind: "weakened-check",
  level: "note",
  summary: "A test of whether memory may be reused admits more",
  comparisons: [comparison],
} as const satisfies Rule;

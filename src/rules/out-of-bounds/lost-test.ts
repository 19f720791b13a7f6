/** A test of bounds that the change removed or loosened, while the access that it protected is still there. */
import { suggestsSize, type Pass, type Tally } from "../../analysis/facts.js";
import { uniqueBy } from "../../base/core/collections.js";
import { contains, textOf, wordsIn, type Span } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Expression, If, Loop } from "../../frontend/syntax/ast.js";
import { calleeName, spell, walk, withoutCasts } from "../../frontend/syntax/walk.js";
import type { Comparison, FunctionChange } from "../rule.js";

const ORDERS = /^[<>]=?$/;
const LOOKS_LIKE_TEST = /\b(if|while|for)\s*\(.*([^-<][<>][^<>]|empty\s*\()|(&&|\|\|).*[^-][<>]|[^-][<>].*(&&|\|\|)/;
const NEEDS_ELEMENT = /^(front|back|top|pop|pop_back|pop_front)$/;
/** A change that rewrites more functions than this is a reform, which has thought about its tests. */
const MAX_OTHER_FUNCTIONS = 3;

interface Test {
  test: Expression;
  statement: If | Loop;
}

/** What a lost test stood in front of. */
interface Protected {
  at: Expression;
  subject: string;
  /** The access was shown to fit with the test, and nothing limits it now. */
  isShown: boolean;
}

function isEmptinessTest(node: Expression): boolean {
  return node.kind === "call" && node.args.length === 0 && /^(is_?)?empty$/i.test(calleeName(node.callee));
}

function testsIn({ syntax }: Pass): Test[] {
  const tests: Test[] = [];
  const add = (node: Expression, statement: If | Loop): void => {
    if (node.kind === "binary" && /^(&&|\|\|)$/.test(node.operator))
      [node.left, node.right].forEach((side) => add(side, statement));
    else if (node.kind === "unary" && node.operator === "!") add(node.operand, statement);
    else if ((node.kind === "binary" && ORDERS.test(node.operator)) || isEmptinessTest(node))
      tests.push({ test: node, statement });
  };
  walk(
    syntax.body,
    (node) => void ((node.kind === "if" || node.kind === "loop") && node.condition && add(node.condition, node)),
  );
  return tests;
}

function sidesOf(test: Expression): string {
  return test.kind === "binary" ? `${spell(test.left)} ${test.operator.charAt(0)} ${spell(test.right)}` : spell(test);
}

function keyOf({ access: { source, call } }: Tally): string {
  return `${call ? spell(call) : ""} ${spell(source)}`;
}

/** The access whose index or length the test held down. */
function limitedBy(test: Expression, base: Pass, head: Pass, successor: Expression | undefined): Protected | undefined {
  for (const old of base.hazards.tallies) {
    const now = old.guards.has(test) ? head.hazards.tallies.find((one) => keyOf(one) === keyOf(old)) : undefined;
    if (!now || now.fits || [...now.guards].some((guard) => guard !== successor)) continue;
    const { source, call } = now.access;
    const subject =
      now.storage?.kind === "array" ? now.storage.name : spell(source.kind === "index" ? source.object : source);
    return {
      at: call ?? source,
      subject,
      isShown: old.fits && now.storage !== undefined && now.unbounded !== undefined,
    };
  }
  return undefined;
}

/** The first access to what the test found long enough: a container, or the buffer that a length comes with. */
function measuredBy({ test, statement }: Test, { syntax, ir }: Pass, from: number): Protected | undefined {
  const measure =
    test.kind === "binary"
      ? withoutCasts(test.operator.startsWith("<") === turnsAway(statement) ? test.left : test.right)
      : test;
  const isQuery =
    measure.kind === "call" &&
    measure.callee.kind === "member" &&
    /^(size|length|(is_?)?empty)$/i.test(measure.callee.name);
  const position = ir.parameters.findIndex(({ name }) => name === spell(measure) && suggestsSize(name));
  const buffer =
    position > 0 && ir.parameters[position - 1]?.type.pointers === 1 ? ir.parameters[position - 1]?.name : undefined;
  const subject = isQuery && measure.callee.kind === "member" ? spell(measure.callee.object) : buffer;
  if (subject === undefined || statement.kind !== "if" || (test.kind === "binary" && !isQuery && !turnsAway(statement)))
    return undefined;
  let at: Expression | undefined;
  walk(syntax.body, (node) => {
    const object =
      node.kind === "index" && node.index.kind === "number"
        ? node.object
        : node.kind === "call" && node.callee.kind === "member" && NEEDS_ELEMENT.test(node.callee.name)
          ? node.callee.object
          : undefined;
    if (object && node.span.start >= from && spell(object) === subject) at ??= node as Expression;
  });
  return at && { at, subject, isShown: false };
}

function turnsAway(statement: If | Loop): boolean {
  const arm = statement.kind === "if" ? statement.then : undefined;
  return /^(return|goto|continue|break|throw)$/.test((arm?.kind === "block" ? arm.statements.at(-1) : arm)?.kind ?? "");
}

/** `i <= n` lets more through than `i < n`, and `if (i > n) return;` more than `if (i >= n) return;`. */
function isLooser({ test, statement }: Test, successor: Expression): boolean {
  if (test.kind !== "binary" || successor.kind !== "binary") return false;
  return turnsAway(statement)
    ? test.operator.length > successor.operator.length
    : test.operator.length < successor.operator.length;
}

/** Whether the head tests or asserts anything new of what the test spoke of. */
function isReplaced({ test }: Test, { head, isAdded }: FunctionChange): boolean {
  const words = wordsIn(textOf(test.span)).filter((word) => !/^(\d.*|sizeof|size|length|empty)$/.test(word));
  const { span, bodyStart } = head.definition;
  const { file } = span;
  for (let line = file.lineAt(bodyStart); line <= file.lineAt(span.end); line++) {
    const text = file.lineText(line);
    const whole: Span = { file, start: file.offsetOf(line), end: file.offsetOf(line) + text.length };
    const isRewrapped = wordsIn(text).length > 0 && !words.some((word) => wordsIn(text).includes(word));
    if (!isRewrapped && /[^-][<>]|[=!]=|\w\s*\(|=/.test(text) && isAdded(whole)) return true;
  }
  return false;
}

function faultOf(
  change: FunctionChange,
  pass: Pass,
  { test, statement }: Test,
  found: Protected,
  successor: Expression | undefined,
): Fault {
  const { at, subject, isShown } = found;
  const access = code(at.kind === "call" && at.callee.kind === "name" ? at.callee.name : textOf(at.span));
  const old = code(textOf(test.span));
  const before = statement.kind === "if" && !successor ? statement.span : test.span;
  const message = successor
    ? `The test ${old} that protected ${access} is now ${code(textOf(successor.span))}. Does ${code(subject)} have room for one more?`
    : isShown
      ? `${access} can reach past the end of ${code(subject)}, since the test ${old} that kept it inside is gone.`
      : `The test ${old} that came before ${access} is gone. Does it still stay inside ${code(subject)}?`;
  return {
    rule: "out-of-bounds",
    definition: change.head.definition,
    pass,
    cause: { kind: "lost-test", before, after: change.successorOf(before) },
    isQuestion: !isShown,
    at: at.span,
    origin: successor?.span ?? at.span,
    subject,
    message,
    trace: [
      {
        span: at.span,
        note: successor ? "The test now lets one more through to here" : "This is now reached without the test",
      },
    ],
    evidence: [],
    restsOn: ["base"],
  };
}

export const lostTest: Comparison = {
  isConcerned({ head, removed, added }) {
    const kept = new Set(added.split("\n").map((line) => line.replace(/\s+/g, "")));
    const isLost = (line: string): boolean => LOOKS_LIKE_TEST.test(line) && !kept.has(line.replace(/\s+/g, ""));
    const lost = removed.split("\n").filter(isLost).flatMap(wordsIn);
    if (lost.length === 0) return false;
    const amounts = head.passes.flatMap(({ hazards }) =>
      hazards.tallies.flatMap(({ access: { amount }, fits }) => (amount && !fits ? wordsIn(spell(amount)) : [])),
    );
    return lost.some((word) => amounts.includes(word) || /empty/i.test(word) || suggestsSize(word));
  },
  compare(change) {
    const [base, head] = [change.base.passes[0], change.head.passes[0]];
    if (!base || !head) return [];
    const now = testsIn(head);
    const faults = testsIn(base).flatMap((old): Fault[] => {
      const { test, statement } = old;
      if (test.span.macro || test.span.argumentOf || !change.isRemoved(test.span)) return [];
      if (now.some((one) => spell(one.test) === spell(test) && change.isAdded(one.test.span))) return [];
      const place = change.successorOf(statement.span);
      const successor = now.find((one) => sidesOf(one.test) === sidesOf(test) && contains(place, one.test.span))?.test;
      if (successor ? !isLooser(old, successor) : isReplaced(old, change)) return [];
      const found =
        limitedBy(test, base, head, successor) ?? (successor ? undefined : measuredBy(old, head, place.start));
      if (!found || (!found.isShown && change.others("head").length > MAX_OTHER_FUNCTIONS)) return [];
      return [faultOf(change, head, old, found, successor)];
    });
    return uniqueBy(faults, ({ subject }) => subject);
  },
};

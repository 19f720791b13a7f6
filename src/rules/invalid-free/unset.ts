/** A clean-up label releases a local that an early `goto` has left without a value. */
import { wordsOf, type Analysis, type Pass, type Release } from "../../analysis/facts.js";
import type { Span } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code, onLine, written } from "../../faults/wording.js";
import { instructionsOf, type Block, type Instruction, type Operand, type Variable } from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { walk } from "../../frontend/syntax/walk.js";

export function releasedUnset({ definition, passes }: Analysis): Fault[] {
  return passes.flatMap((pass) => {
    const { blocks } = pass.ir;
    if (!blocks.some(({ terminator }) => terminator.kind === "jump" && terminator.via)) return [];
    const goesBack = blocks.some((block) => successorsOf(block).some(({ index }) => index <= block.index));
    return [...releasedLocals(pass)].flatMap(([variable, releases]): Fault[] => {
      const last = blocks.findLastIndex(({ instructions }) => instructions.some((step) => releases.has(step)));
      const found = earlyJumps(blocks, variable).flatMap(({ via, target }) => {
        // In a ladder of labels, most early jumps land below the release.
        if (target.index > last && !goesBack) return [];
        const release = certainRelease(target, variable, releases);
        return release && !(via.start > variable.span.start && hasInitializer(pass, variable))
          ? [{ via, release }]
          : [];
      });
      return found.map(({ via, release }) => {
        const at = release.source.span;
        const name = code(variable.name);
        return {
          rule: "invalid-free",
          definition,
          at,
          origin: variable.span,
          subject: written(release.pointer),
          message: `${name} has no value yet when the jump ${onLine(via)} leads here, so ${code(at.macro ?? release.releaser.name)} releases whatever lay on the stack.`,
          trace: [
            { span: variable.span, note: `${name} is declared` },
            { span: via, note: "This jump is taken before it is set" },
            { span: at, note: `${code(release.releaser.name)} releases it` },
          ],
          evidence: release.releaser.evidence,
          pass,
          cause: { kind: "unset", variable: variable.span, release },
          restsOn: [release.releaser.basis],
        };
      });
    });
  });
}

/** An empty one, as in `struct text text = {}`, leaves no instruction. */
function hasInitializer({ syntax }: Pass, { span }: Variable): boolean {
  let found = false;
  walk(syntax.body, (node) => {
    if (node.kind === "declaration")
      found ||= node.declarators.some((one) => one.span.start === span.start && one.initializer !== undefined);
  });
  return found;
}

/** The pointers and C structs that the function releases, by the instructions that do so. */
function releasedLocals({ ir, releases, disposals }: Pass): Map<Variable, Map<Instruction, Release>> {
  const bySource = new Map([...disposals, ...releases].map(({ release }) => [release.source, release]));
  const locals = new Map<Variable, Map<Instruction, Release>>();
  for (const step of instructionsOf(ir)) {
    const release = step.kind === "call" || step.kind === "delete" ? bySource.get(step.source) : undefined;
    const given = step.kind === "call" ? step.args : step.kind === "delete" ? [step.pointer] : [];
    const value = given.find(({ source }) => source === release?.pointer)?.value;
    const address = value?.kind === "load" ? value.address : value;
    if (!release || address?.kind !== "variable" || address.variable.role !== "local") continue;
    const { variable } = address;
    const category = categoryOf(variable.type);
    const isPlain = category === "pointer" || (category === "record" && !ir.isCpp && !variable.type.isArray);
    if (isPlain && !variable.type.reference)
      locals.set(variable, (locals.get(variable) ?? new Map<Instruction, Release>()).set(step, release));
  }
  return locals;
}

/** The forward jumps that no path reaches after so much as a mention of the variable. */
function earlyJumps(blocks: Block[], variable: Variable): { via: Span; target: Block }[] {
  const touches = ({ instructions, terminator }: Block): boolean =>
    instructions.some((step) => mentions(step, variable)) ||
    (terminator.kind === "branch" && reads(terminator.condition, variable));
  const touched = reachedFrom(blocks.filter(touches));
  return [...reachedFrom(blocks.slice(0, 1))].flatMap((block) => {
    const { terminator } = block;
    return terminator.kind === "jump" &&
      terminator.via &&
      terminator.target.index > block.index &&
      !touched.has(block) &&
      !mayEndProgram(block)
      ? [{ via: terminator.via, target: terminator.target }]
      : [];
  });
}

/** The release that comes before anything sets the variable, on every path but one where a test finds it null. */
function certainRelease(label: Block, variable: Variable, releases: Map<Instruction, Release>): Release | undefined {
  const seen = new Set<string>();
  let found: Release | undefined;
  const mustRead = (block: Block, isTested: boolean): boolean => {
    if (seen.has(`${block.index} ${isTested}`)) return true;
    seen.add(`${block.index} ${isTested}`);
    if (mayEndProgram(block)) return isTested;
    const first = block.instructions.find((step) => mentions(step, variable));
    if (first) found ??= releases.get(first);
    if (first) return releases.has(first) || isTested;
    const { terminator } = block;
    if (terminator.kind === "return") return isTested;
    const tests = isTested || (terminator.kind === "branch" && reads(terminator.condition, variable));
    return successorsOf(block).every((next) => mustRead(next, tests));
  };
  return mustRead(label, false) ? found : undefined;
}

function reachedFrom(starts: Block[]): Set<Block> {
  const reached = new Set(starts);
  for (const block of reached) for (const next of successorsOf(block)) reached.add(next);
  return reached;
}

function mayEndProgram({ instructions }: Block): boolean {
  return instructions.some(
    (step) =>
      step.kind === "call" &&
      (step.callee.model?.neverReturns === true ||
        step.callee.signature?.specifiers.has("_Noreturn") === true ||
        wordsOf(step.callee.name).some((word) => /^(fatal|die|abort|exit|panic|usage)$/.test(word))),
  );
}

function successorsOf(block: Block): Block[] {
  const { terminator } = block;
  if (mayEndProgram(block)) return [];
  if (terminator.kind === "jump") return [terminator.target];
  if (terminator.kind !== "branch") return [];
  const { condition, whenTrue, whenFalse } = terminator;
  return condition.kind === "constant" ? [condition.value ? whenTrue : whenFalse] : [whenTrue, whenFalse];
}

function mentions(step: Instruction, variable: Variable): boolean {
  const inAny = (...operands: (Operand | undefined)[]): boolean => operands.some((operand) => reads(operand, variable));
  switch (step.kind) {
    case "assign":
      return inAny(step.target, step.value);
    case "call":
      return inAny(step.result, step.receiver?.value, ...step.args.map(({ value }) => value));
    case "new":
      return inAny(step.result);
    case "delete":
      return inAny(step.pointer.value);
    case "read":
    case "escape":
      return inAny(step.value);
    case "closure":
      return step.captures.some((capture) => capture.variable === variable);
    default:
      return false;
  }
}

function reads(operand: Operand | undefined, variable: Variable): boolean {
  if (!operand) return false;
  if (operand.kind === "variable") return operand.variable === variable;
  if (operand.kind === "load") return reads(operand.address, variable);
  if (operand.kind === "not") return reads(operand.operand, variable);
  if (operand.kind === "binary") return reads(operand.left, variable) || reads(operand.right, variable);
  return "base" in operand && reads(operand.base, variable);
}

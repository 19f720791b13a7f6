/** Reports a function that took care of an argument on every path, and now leaves it on some path to callers who do not. */
import {
  isAbsent,
  mayFree,
  suggestsEnding,
  suggestsRelease,
  type Case,
  type Pass,
  type Value,
} from "../../analysis/facts.js";
import { textOf, type Span } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import type { Definition } from "../../frontend/index/definition.js";
import { instructionsOf, type Instruction } from "../../frontend/ir/ir.js";
import { mentions } from "../../frontend/sema/mentions.js";
import type { Comparison, FunctionChange } from "../rule.js";

function leavesAlone(exit: Case, argument: Value): boolean {
  const isHandedBack = [exit.result, ...exit.writes.values()].some(
    (result) => result.kind === "input" && result.value.root === argument,
  );
  return !exit.invalidates.has(argument) && !exit.retains.has(argument) && !isHandedBack && !isAbsent(exit, argument);
}

/** The positions of the arguments that some path releases. */
function releasedArguments({ cases }: Pass): number[] {
  return [
    ...new Set(
      cases.flatMap(({ invalidates: released }) =>
        [...released.keys()].flatMap(({ kind, name }) => (kind === "parameter" ? [Number(name)] : [])),
      ),
    ),
  ];
}

/** A caller has changed. Or one that calls through a pointer may have taken the release over, or stopped allocating. */
function mayBeTakenOver({ others, head, isAdded, isRemoved }: FunctionChange, old: Pass, pass: Pass): boolean {
  const allocates = (step: Instruction): boolean =>
    step.kind === "new" || (step.kind === "call" && step.callee.returns.pointers > 0);
  const releases = (step: Instruction): boolean =>
    step.kind === "delete" || (step.kind === "call" && mayFree(pass.analyzer, step));
  const has = (
    { analyzer }: Pass,
    other: Definition,
    isChanged: (span: Span) => boolean,
    matters: (step: Instruction) => boolean,
  ): boolean => {
    const ir = analyzer.lowerCallee(other);
    return (
      typeof ir === "string" ||
      instructionsOf(ir).some(
        (step) =>
          (step.kind === "new" || step.kind === "delete" || step.kind === "call") &&
          isChanged(step.source.span) &&
          matters(step),
      )
    );
  };
  return (
    [...others("base"), ...others("head")].some((other) => mentions(other, head.definition.name)) ||
    others("head").some((other) => has(pass, other, isAdded, (step) => allocates(step) || releases(step))) ||
    others("base").some((other) => has(old, other, isRemoved, allocates))
  );
}

function lostArgument(change: FunctionChange, old: Pass, pass: Pass, position: number): Fault[] {
  const { definition, parameters } = pass.ir;
  const [before, now] = [old.analyzer.values.parameter(position), pass.analyzer.values.parameter(position)];
  const name = parameters[position]?.name;
  const exit = pass.cases.find((candidate) => leavesAlone(candidate, now));
  const release = old.releases.find(({ value }) => value === before)?.release;
  if (
    !exit?.at ||
    !release ||
    !name ||
    name !== old.ir.parameters[position]?.name ||
    old.cases.some((candidate) => leavesAlone(candidate, before))
  )
    return [];
  const isStillReleased = releasedArguments(pass).includes(position);
  // A releaser that now holds back has gained a reference count, or a test of what it is given.
  if (
    isStillReleased &&
    (suggestsRelease(definition.name) ||
      suggestsEnding(definition.name) ||
      name === "this" ||
      parameters.some(({ name: other }) => !old.ir.parameters.some((known) => known.name === other)))
  )
    return [];
  if (mayBeTakenOver(change, old, pass)) return [];
  if (
    !isStillReleased &&
    (pass.cases.some(({ stores }) => stores.includes(now)) || pass.releases.some(({ value }) => value.root === now))
  )
    return [];
  const at = isStillReleased ? exit.at : change.successorOf(release.source.span);
  const releaser = code(release.source.span.macro ?? release.releaser.name);
  const way = at.macro
    ? `when ${code(at.macro)} returns`
    : textOf(at) === "}"
      ? "on some path to its end"
      : "before this return";
  return [
    {
      rule: "leak",
      restsOn: ["base"],
      definition,
      pass,
      cause: { kind: "dropped-release", before: release.source.span },
      at,
      origin: at,
      subject: name,
      message: isStillReleased
        ? `${code(definition.name)} takes care of ${code(name)} on its other paths, but not ${way}, so it leaks.`
        : `${code(definition.name)} no longer releases ${code(name)}, and its callers do not take that over, so it leaks.`,
      trace: [
        {
          span: at,
          note: isStillReleased ? `This path does not reach ${releaser}` : `${releaser} used to release it here`,
        },
      ],
      evidence: [],
    },
  ];
}

export const brokenContract: Comparison = {
  isConcerned: ({
    losesRelease,
    head: {
      passes: [pass],
    },
  }) =>
    losesRelease ||
    (pass !== undefined &&
      releasedArguments(pass).some((position) =>
        pass.cases.some((exit) => leavesAlone(exit, pass.analyzer.values.parameter(position))),
      )),
  compare(change) {
    const [old, pass] = [change.base.passes[0], change.head.passes[0]];
    return old && pass ? releasedArguments(old).flatMap((position) => lostArgument(change, old, pass, position)) : [];
  },
};

/** An object that the base took out of its list before it released it, and the head only releases. */
import { contains, type Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { blocksOf, instructionsOf, operandsOf, spanOf, type Block, type Instruction } from "../../frontend/ir/ir.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Pass } from "../analyze.js";
import { linkFields, linksOf, rootOf } from "./links.js";
import type { Pair } from "./pair.js";
import { fieldsOf } from "./places.js";
import { mayReach, names } from "./reach.js";
import { isUnlinkedAround, wholeReleases, type WholeRelease } from "./still-linked.js";
import { mayUnlink } from "./unlinks.js";

interface Edit {
  isRemoved: (span: Span) => boolean;
  successorOf: (span: Span) => Span;
  /** The other functions that the change touches, on both sides. */
  others: Definition[];
}

/** Whether the function releases something that can be in a list. */
export function releasesNode(pass: Pass): boolean {
  return wholeReleases(pass).some(({ record }) => linkFields(pass.program, record).length > 0);
}

export function droppedUnlinks(old: Pass, pass: Pass, { isRemoved, successorOf, others }: Edit): Pair[] {
  const releases = wholeReleases(pass);
  return wholeReleases(old).flatMap(({ step: end, span, variable, record }): Pair[] => {
    const release = releases.find(
      (one) =>
        one.variable.name === variable.name &&
        one.span.start >= successorOf(span).start &&
        one.span.end <= successorOf(span).end,
    );
    if (!release || isRemoved(span) || endsWholeList(pass, release)) return [];
    const links = linksOf(old.analyzer, old.ir, variable).map(({ step }) => step);
    const removed = instructionsOf(old.ir).filter((step) => {
      const at = spanOf(step);
      return (
        at &&
        at.start < span.start &&
        isRemoved(at) &&
        step !== end &&
        !links.includes(step) &&
        operandsOf(step).some((operand) => rootOf(operand) === variable)
      );
    });
    for (const field of removed.length > 0 ? linkFields(pass.program, release.record) : []) {
      const unlink = removed.find(
        (step) => isUnlink(old, step, field) && mayUnlink(old.analyzer, step, variable, [field]),
      );
      const gap = unlink && spanOf(unlink);
      const callee = unlink?.kind === "call" ? unlink.callee.name : field;
      // The list may have gone, or its upkeep may have moved.
      const isChangedElsewhere = others.some(
        (other) => names(pass.analyzer, other, field) || names(pass.analyzer, other, callee),
      );
      if (
        !gap ||
        record.name !== release.record.name ||
        isChangedElsewhere ||
        isUnlinkedAround(pass, release.variable, [field])
      )
        continue;
      const steps = [
        { span: successorOf(gap), note: "It used to be unlinked here" },
        { span: release.span, note: "It is released" },
      ];
      return [{ at: release.span, subject: variable.name, other: field, steps }];
    }
    return [];
  });
}

/** A loop that releases each node that it comes to, without asking it anything, ends the list too. */
function endsWholeList({ program, ir }: Pass, { span, record }: WholeRelease): boolean {
  const own = linkFields(program, record);
  const loop = blocksOf(ir).find(({ turnOf }) => turnOf && contains(turnOf.syntax.span, span))?.turnOf?.syntax.span;
  const isChoice = ({ terminator: test }: Block): boolean =>
    test.kind === "branch" &&
    loop !== undefined &&
    contains(loop, test.span) &&
    fieldsOf(test.condition).some((field) => field.record === record && !own.includes(field.name));
  return loop !== undefined && !blocksOf(ir).some(isChoice);
}

/** It writes somewhere other than the object, which a step that only reads or sets up the link does not. */
function isUnlink({ analyzer }: Pass, step: Instruction, field: string): boolean {
  if (step.kind === "assign")
    return step.value.kind === "load" && step.value.address.kind === "field" && step.value.address.name === field;
  if (step.kind !== "call") return false;
  const { callee, isIgnored } = step;
  const isGivenLink = step.args.some(
    ({ value, source }) => spell(source) === field || fieldsOf(value).some(({ name }) => name === field),
  );
  if (callee.bodies.length === 0 && !isGivenLink) return false;
  const isRemoval = ({ name }: { name: string }): boolean =>
    /remove|unlink|del(ete)?(_|$)|erase|detach|unregister/i.test(name);
  return isIgnored && (isRemoval(callee) || mayReach(analyzer, callee.bodies, isRemoval));
}

/** Reports an object that is still freed, but no longer emptied first. */
import { mayFree, type Analysis, type Release } from "../../analysis/facts.js";
import type { Fault } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import { callsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Comparison } from "../rule.js";

function allCallsOf({ passes }: Analysis): CallInstruction[] {
  return passes.flatMap((pass) => callsOf(pass.ir));
}

function releasesOf({ passes }: Analysis): Release[] {
  return passes.flatMap((pass) => pass.releases.flatMap(({ release }) => (release.part ? [] : [release])));
}

/** The calls that are given `pointer`, by name. */
function usesOf(analysis: Analysis, pointer: string): string[] {
  return allCallsOf(analysis)
    .flatMap(({ callee, args }) => (args.some(({ source }) => spell(source) === pointer) ? [callee.name] : []))
    .sort();
}

export const droppedTeardown: Comparison = {
  isConcerned: ({ losesRelease }) => losesRelease,
  compare({ base, head, isRemoved, successorOf, others }) {
    // A release of the pointer, or of a field of an argument, is another rule's.
    const before = base.passes.flatMap(({ releases }) =>
      releases.flatMap(({ release, value }) =>
        !release.part || (value.isInput && value.depth === 1) ? [release] : [],
      ),
    );
    const freeing = base.passes.flatMap(({ analyzer, ir }) =>
      callsOf(ir).filter((call) => isRemoved(call.source.span) && !call.callee.model && mayFree(analyzer, call)),
    );
    return freeing.flatMap(({ callee: { name }, args: [only, other], source }): Fault[] => {
      if (!only || other || before.some((release) => release.source === source)) return [];
      const pointer = spell(only.source);
      const gap = successorOf(source.span);
      const isNext = ({ source: { span } }: Release): boolean =>
        span.start >= gap.end && gap.file.text.slice(gap.end, span.start).trim() === "";
      const free =
        gap.start === gap.end
          ? releasesOf(head).find((release) => spell(release.pointer) === pointer && isNext(release))
          : undefined;
      const uses = usesOf(base, pointer);
      // Nothing else about the object has changed: it is filled as before, and its releaser does no more than it did.
      const isOnlyChange = uses.toSpliced(uses.indexOf(name), 1).join() === usesOf(head, pointer).join();
      if (
        !free ||
        !isOnlyChange ||
        free.releaser.evidence.length > 1 ||
        [...others("base"), ...others("head")].some((user) => mentions(user, name))
      )
        return [];
      return [
        {
          rule: "field-leak",
          restsOn: ["base"],
          definition: head.definition,
          pass: head.passes[0],
          cause: { kind: "dropped-release", before: source.span },
          at: free.source.span,
          origin: free.source.span,
          subject: pointer,
          message: `${code(free.releaser.name)} releases ${code(pointer)} but not what it holds, now that ${code(name)} is no longer called.`,
          trace: [{ span: gap, note: `${code(name)} used to empty it here` }],
          evidence: [],
        },
      ];
    });
  },
};

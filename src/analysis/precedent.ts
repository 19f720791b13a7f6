/** What the base's version of a function shows about the ownership in the head's. */
import { callsOf } from "../frontend/ir/ir.js";
import type { Callee } from "../frontend/sema/callees.js";
import type { Analysis } from "./analyze.js";
import { provenanceOf, releaseHints, variableIn, type ReleaseHint } from "./contracts/release-hints.js";
import { doubtKey, type Precedent } from "./settle.js";

/** `isRemoved` picks the releases that the head no longer has, and `isUnchanged` the callees that still mean the same. */
export function precedentOf(
  { passes }: Analysis,
  isRemoved: (name: string, hint: ReleaseHint) => boolean,
  isUnchanged: (callee: Callee) => boolean,
): Precedent {
  const fillersOf = (name: string): Set<string> =>
    new Set(
      passes.flatMap(({ ir, presumptions }) =>
        [...presumptions].flatMap(([call, { variable }]) => (variable.name === name ? [provenanceOf(ir, call)] : [])),
      ),
    );
  const calls = passes.flatMap(({ ir }) => callsOf(ir));
  const callees = calls.map(({ callee }) => callee);
  const borrowersOf = (name: string, { span }: ReleaseHint): Set<string> =>
    new Set(
      calls
        .filter(
          ({ source, receiver, args, callee }) =>
            source.span.start < span.start &&
            [receiver, ...args].some((given) => variableIn(given?.value)?.name === name) &&
            isUnchanged(callee),
        )
        .map(({ callee }) => callee.name),
    );
  return {
    hints: new Map(
      passes
        .flatMap(({ ir }) => releaseHints(ir))
        .filter(([name, hint]) => isRemoved(name, hint))
        .map(([name, hint]) => [
          name,
          {
            ...hint,
            fillers: hint.isStruct ? new Set(callees.map((callee) => callee.name)) : fillersOf(name),
            borrowers: borrowersOf(name, hint),
          },
        ]),
    ),
    borrowers: new Set(callees.filter(isUnchanged).map(({ name }) => name)),
    doubts: new Set(
      passes.flatMap(({ losses }) => losses.filter(({ doubt }) => doubt).map(({ lost }) => doubtKey(lost))),
    ),
  };
}

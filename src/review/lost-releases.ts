/** Whether a function releases less than its version in the base did, by what its callees are known to do. */
import type { Definition } from "../frontend/index/definition.js";
import { groupBy } from "../base/core/collections.js";
import type { Change } from "./change.js";
import type { Revision } from "./revision.js";

/** Whether the base makes some releasing call, with the same arguments, more often than the head. */
export function dropsReleasingCall(change: Change, definition: Definition): boolean {
  const before = change.counterpartOf(definition);
  if (!before || before === definition) return false;
  const tally = ({ analyzer }: Revision, version: Definition): Map<string, string[]> =>
    groupBy(analyzer.footprints.releasingCalls(version), (call) => call);
  const olds = [...tally(change.base, before)];
  const news = olds.length > 0 ? tally(change.head, definition) : undefined;
  return olds.some(([call, copies]) => copies.length > (news?.get(call)?.length ?? 0));
}

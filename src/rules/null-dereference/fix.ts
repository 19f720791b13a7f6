/** What should happen to a null pointer is the author's to say. So the one fix moves a test that they have written. */
import type { FaultGroup } from "../../faults/fault.js";
import type { Candidate, Workbench } from "../../fixes/candidate.js";
import { hoistTest } from "../../fixes/writing/hoist-test.js";

export function candidatesFor([{ cause, origin, at }]: FaultGroup, { body }: Workbench): Candidate[] {
  return cause.kind === "null-use" && cause.reason === "late-test" ? hoistTest(body, origin, at) : [];
}

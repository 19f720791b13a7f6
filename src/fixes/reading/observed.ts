/** What the engine saw in a function, as far as fixes need it. */
import type { Acquisition, Analysis, Pass } from "../../analysis/facts.js";
import type { Lowered } from "./code.js";

export interface Observed extends Lowered {
  acquisitions: Acquisition[];
  /** The callees out of reach that the function shows to be mere borrowers of an object. */
  borrowersOf(acquisition: Acquisition): Set<string>;
}

export function observedIn({ syntax, program, ir, acquisitions, incidents, losses, provenBorrowers }: Pass): Observed {
  const borrowersOf = (acquisition: Acquisition): Set<string> => {
    const settled = losses.filter(({ lost }) => lost.acquisition === acquisition && incidents.includes(lost));
    const calls = [...settled.flatMap(({ lentTo }) => lentTo), ...provenBorrowers];
    return new Set(calls.map(({ callee }) => callee.name));
  };
  return { syntax, program, ir, acquisitions, borrowersOf };
}

/** A function in each `#if` configuration, without its lambdas. */
export function variantsOf({ passes }: Analysis): Lowered[] {
  return passes.filter((pass) => !pass.ir.isLambda).map(observedIn);
}

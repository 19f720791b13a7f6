/**
 * Reports an access that the code itself shows to lie outside its array, block or container.
 * Misses every access that merely cannot be shown to lie inside.
 */
import { overrunsOf, type Analysis } from "../../analysis/facts.js";
import type { Fault } from "../../faults/fault.js";
import type { Rule } from "../rule.js";
import { lostTest } from "./lost-test.js";
import { faultOf } from "./message.js";

function inspect({ passes }: Analysis): Fault[] {
  return passes.flatMap((pass) => (pass.isComplete ? overrunsOf(pass) : []).map((overrun) => faultOf(pass, overrun)));
}

export const outOfBounds = {
  id: "out-of-bounds",
  kind: "bounds",
  level: "warning",
  summary: "An index or a length lies outside its array, block or container",
  inspect,
  comparisons: [lostTest],
  fix: () => import("./fix.js"),
} as const satisfies Rule;

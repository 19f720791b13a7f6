/**
 * Reports a pointer that is read through where the code itself shows that it may be null.
 * Misses null pointers that only other functions know of, and uses that a further condition stands in front of.
 */
import { nullUsesOf, type Analysis, type NullUse, type Pass } from "../../analysis/facts.js";
import type { Fault } from "../../faults/fault.js";
import type { Rule } from "../rule.js";
import { lostTest } from "./lost-test.js";
import { faultOf } from "./message.js";

function inspect({ passes }: Analysis): Fault[] {
  return passes.flatMap((pass: Pass) =>
    (pass.isComplete ? nullUsesOf(pass) : []).map((use: NullUse) => faultOf(pass, use)),
  );
}

export const nullDereference = {
  id: "null-dereference",
  kind: "null",
  level: "warning",
  summary: "A pointer is used on a path where it is null",
  inspect,
  comparisons: [lostTest],
  fix: () => import("./fix.js"),
} as const satisfies Rule;

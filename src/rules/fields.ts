/** Questions about a field that several rules ask. */
import {
  usesIn,
  usesOf,
  type Analysis,
  type Field,
  type FieldRelease,
  type FieldUse,
  type Pass,
} from "../analysis/facts.js";
import { written } from "../faults/wording.js";
import { mentions } from "../frontend/sema/mentions.js";
import type { FunctionChange } from "./rule.js";

/** What one version does with a field. The versions' classes are different objects, so its name stands for it. */
export function usesOfField({ passes }: Analysis, { name }: Field): FieldUse[] {
  return passes.flatMap(({ analyzer, ir }) => usesIn(analyzer, ir, (field) => field.name === name && !field.isGlobal));
}

/** Whether the change alters what another function does with the field: that may take it over, or stop filling it. */
export function isChangedElsewhere(change: FunctionChange, { name }: Field): boolean {
  return (["head", "base"] as const).some((side) => {
    const [pass] = change[side].passes;
    const isChanged = side === "head" ? change.isAdded : change.isRemoved;
    return change
      .others(side)
      .filter((other) => mentions(other, name))
      .some(
        (other) =>
          pass && usesOf(pass.analyzer, other, (field, at) => field.name === name && isChanged(at))?.length !== 0,
      );
  });
}

/** The fields that go to `delete` or to a library's releaser by name. A local may hold something else by then. */
export function directReleases({ analyzer, ir }: Pass): FieldRelease[] {
  return usesIn(
    analyzer,
    ir,
    (_, __, step) =>
      step.kind === "delete" ||
      (step.kind === "call" &&
        Boolean((step.callee.model?.releases ?? step.callee.model?.clears) && !step.callee.model.allocates)),
  )
    .filter((use) => use.kind === "release")
    .filter(({ field, release }) => written(release.pointer).includes(field.name));
}

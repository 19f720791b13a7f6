/** Questions about a field that the rules which compare two versions of a function share. */
import { usesIn, usesOf, type Analysis, type Field, type FieldUse } from "../analysis/facts.js";
import { mentions } from "../sema/usage.js";
import type { FunctionChange } from "./rule.js";

/** What one version does with a field. The versions' classes are different objects, so its name stands for it. */
export function usesOfField({ passes }: Analysis, { name }: Field): FieldUse[] {
  return passes.flatMap(({ analyzer, ir }) => usesIn(analyzer, ir, (field) => field.name === name));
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

/** The one list of the rules. The ids' type, the configuration's schema and every table of rules follow from it. */
import type { RuleInfo } from "../base/core/rule-info.js";
import type { Fault } from "../faults/fault.js";
import { containerInvalidation } from "./container-invalidation/rule.js";
import { danglingScope } from "./dangling-scope/rule.js";
import { danglingTemporary } from "./dangling-temporary/rule.js";
import { doubleFree } from "./double-free/rule.js";
import { fieldLeak } from "./field-leak/rule.js";
import { invalidFree } from "./invalid-free/rule.js";
import { leak } from "./leak/rule.js";
import { mismatchedFree } from "./mismatched-free/rule.js";
import { nullDereference } from "./null-dereference/rule.js";
import { outOfBounds } from "./out-of-bounds/rule.js";
import { releaseGuardRemoved } from "./release-guard-removed/rule.js";
import { reuseCheckWeakened } from "./reuse-check-weakened/rule.js";
import type { Rule } from "./rule.js";
import { useAfterFree } from "./use-after-free/rule.js";
import { useAfterMove } from "./use-after-move/rule.js";

/** In the order in which users see them. */
const LIST = [
  leak,
  fieldLeak,
  useAfterFree,
  doubleFree,
  mismatchedFree,
  invalidFree,
  danglingTemporary,
  danglingScope,
  containerInvalidation,
  useAfterMove,
  nullDereference,
  outOfBounds,
  releaseGuardRemoved,
  reuseCheckWeakened,
] as const;

type Listed = (typeof LIST)[number];

export type RuleId = Listed["id"];

export const ALL_RULES: readonly (Rule & { id: RuleId })[] = LIST;

export const RULE_IDS: RuleId[] = ALL_RULES.map(({ id }) => id);

export const RULES = Object.fromEntries(
  ALL_RULES.map(({ id, kind, level, summary }) => [id, { kind, level, summary }]),
) as {
  readonly [One in Listed as One["id"]]: Pick<One, keyof RuleInfo>;
};

export function ruleOf({ rule }: Fault): Rule & { id: RuleId } {
  const listed = ALL_RULES.find(({ id }) => id === rule);
  if (!listed) throw new Error(`a fault names the rule "${rule}", which is not listed`);
  return listed;
}

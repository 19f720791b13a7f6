/** Knows by its cases that a function takes, drops or steals a reference, and carries that over to its callers. */
import { throughBody } from "../../base/core/basis.js";
import { suggestsCount } from "../contracts/naming.js";
import type { ReferenceChange } from "../domain/references.js";
import type { State } from "../domain/state.js";
import { isExpressible, type Value } from "../domain/value.js";
import { isAbsent, type Case } from "./summary.js";

const VERBS = { takes: "takes a reference", drops: "drops a reference", steals: "hands a reference over" } as const;

/** By how much the path has changed the references that its caller holds. */
export function referenceChangesOf({ trail, frame }: State): Map<Value, ReferenceChange> {
  const changes = new Map<Value, ReferenceChange>();
  for (const { object, held, last } of trail.references) {
    if (held === 0 || !object.isOutside || !isExpressible(object)) continue;
    const kind = held > 0 ? "takes" : last.kind === "steals" ? "steals" : "drops";
    const evidence = [{ span: last.source.span, note: `\`${frame.ir.definition.name}\` ${VERBS[kind]}` }];
    changes.set(object, { kind, counter: last.counter, basis: throughBody("model"), evidence, mayKeep: last.mayKeep });
  }
  return changes;
}

/** Marks as a drop what every case lowers the count of, and what only some go on to free or to give away. */
export function withDrops(cases: Case[], name: string): Case[] {
  const ordinary = cases.filter(({ isWitness }) => !isWitness);
  const counters = [...new Set(ordinary.flatMap(({ lowered }) => lowered))].filter((counter) => {
    const { root } = counter;
    const present = ordinary.filter((one) => !isAbsent(one, root));
    return (
      present.every(({ lowered, counts }) => counts && lowered.includes(counter)) &&
      (present.some(({ invalidates }) => invalidates.has(root))
        ? present.some(({ invalidates }) => !invalidates.has(root))
        : present.some(({ retains }) => retains.has(root)) && suggestsCount(counter.name))
    );
  });
  if (counters.length === 0) return cases;
  return cases.map((one) => {
    const references = new Map(one.references);
    for (const counter of counters.filter((counter) => one.lowered.includes(counter))) {
      const at = ordinary.flatMap(({ invalidates }) => invalidates.get(counter.root)?.evidence ?? [])[0];
      const evidence = at ? [{ span: at.span, note: `\`${name}\` frees it when \`${counter.name}\` runs out` }] : [];
      references.set(counter.root, { kind: "drops", counter: counter.name, basis: "body", evidence, mayKeep: !at });
    }
    return { ...one, references };
  });
}

/** The changes that all cases make. The objects of the others go to `retains`, which ends the count. */
export function commonChanges(cases: Case[], retains: Set<Value>): Map<Value, ReferenceChange> {
  const common = new Map<Value, ReferenceChange>();
  for (const [object, change] of cases.flatMap(({ references }) => [...references])) {
    const isAlike = (one: Case): boolean =>
      one.references.get(object)?.kind === change.kind || (!one.references.has(object) && isAbsent(one, object));
    if (cases.every(isAlike)) common.set(object, change);
    else retains.add(object);
  }
  return common;
}

/** Uses after a release that lie in another function: through a field, a list, a timer or a member's destructor. */
import {
  cursorsLeftBehind,
  droppedUnlinks,
  membersOutOfOrder,
  registrationsLeft,
  releasedWhileCached,
  releasedWhileLinked,
  releasesNode,
  type Analysis,
} from "../../analysis/facts.js";
import type { Fault } from "../../faults/fault.js";
import { faultsLeftSet } from "../left-set.js";
import { faultOfPair, faultsOfPairs } from "../pairs.js";
import type { Comparison } from "../rule.js";

const RULE = "use-after-free";

export function usesOfTypes(analysis: Analysis): Fault[] {
  return [
    ...faultsLeftSet(RULE, analysis),
    ...faultsOfPairs(
      RULE,
      analysis,
      [releasedWhileLinked, (object, list) => `${object} is released while it is still in ${list}.`],
      [releasedWhileCached, (cache) => `${cache} may still point to what is released here.`],
      [
        registrationsLeft,
        (field, finisher) =>
          `What is registered through ${field} here is not cancelled when ${finisher} ends the object.`,
      ],
      [cursorsLeftBehind, (cursor, field) => `${cursor} still points into what ${field} gives up here.`],
      [membersOutOfOrder, (user, used) => `${used} is destroyed before ${user}, whose destructor still uses it.`],
    ),
  ];
}

export const droppedUnlink: Comparison = {
  isConcerned: ({ removed, head }) => removed !== "" && head.passes.some(releasesNode),
  compare({
    base: {
      passes: [old],
    },
    head: {
      passes: [pass],
    },
    isRemoved,
    successorOf,
    others,
  }) {
    if (!old || !pass) return [];
    return droppedUnlinks(old, pass, { isRemoved, successorOf, others: [...others("base"), ...others("head")] }).map(
      (pair) => ({
        ...faultOfPair(
          RULE,
          pass,
          pair,
          (object, link) => `${object} is released, but no longer taken out of its list (${link}) first.`,
        ),
        restsOn: ["base"],
      }),
    );
  },
};

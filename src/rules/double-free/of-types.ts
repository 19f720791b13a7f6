/** Second releases that lie in another function, most often the one that ends the object. */
import { elementsLeftBehind, ownersCopied, secondOwners, type Analysis } from "../../analysis/facts.js";
import type { Fault } from "../../faults/fault.js";
import { faultsLeftSet } from "../left-set.js";
import { faultsOfPairs } from "../pairs.js";

export function doubleFreesOfTypes(analysis: Analysis): Fault[] {
  return [
    ...faultsLeftSet("double-free", analysis),
    ...faultsOfPairs(
      "double-free",
      analysis,
      [elementsLeftBehind, (field) => `What is released here stays in ${field}, so the destructor releases it again.`],
      [
        secondOwners,
        (field, source) => `${field} gets the pointer that ${source} still owns, and both will be released.`,
      ],
      [
        ownersCopied,
        (object, field) => `A copy of ${object} shares its ${field}, and both destructors will release it.`,
      ],
    ),
  ];
}

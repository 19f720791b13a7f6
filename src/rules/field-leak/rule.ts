/**
 * Reports a field that owns an object which nothing releases at the end of its holder's life, or that is overwritten.
 * Misses fields whose names are too common to trace through the repository.
 */
import { localsNeverClosed } from "../../analysis/facts.js";
import { faultsOfPairs } from "../pairs.js";
import type { Rule } from "../rule.js";
import { droppedSmartPointer, unreleasedFields } from "../unreleased-fields.js";
import { droppedFieldRelease } from "./dropped-release.js";
import { droppedTeardown } from "./dropped-teardown.js";
import { overwrittenFields } from "./overwritten.js";

export const fieldLeak = {
  id: "field-leak",
  kind: "leak",
  level: "warning",
  summary: "An owning field is never released, or is overwritten",
  inspect: (analysis) => [
    ...unreleasedFields("field-leak", analysis),
    ...overwrittenFields(analysis),
    ...faultsOfPairs("field-leak", analysis, [
      localsNeverClosed,
      (local, closer) => `${local} is filled but never given to ${closer}, so what it holds leaks.`,
    ]),
  ],
  comparisons: [droppedFieldRelease, droppedSmartPointer, droppedTeardown],
} as const satisfies Rule;

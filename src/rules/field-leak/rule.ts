import { droppedFieldRelease } from "../dropped-field-release.js";
import { droppedTeardown } from "../dropped-teardown.js";
import { fieldLeak as unreleasedOverwrite, unreleasedFields } from "../field-leak.js";
import type { Rule } from "../rule.js";

export const fieldLeak = {
  id: "field-leak",
  kind: "leak",
  level: "warning",
  summary: "An owning field is never released, or is overwritten",
  inspect: unreleasedFields,
  comparisons: [droppedFieldRelease, unreleasedOverwrite, droppedTeardown],
} as const satisfies Rule;

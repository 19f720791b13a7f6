import assert from "node:assert";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import type { Span } from "../../src/base/core/source.js";
import { CodeIndex } from "../../src/frontend/index/code-index.js";
import { Store } from "../../src/queries/store.js";
import { describeVerdict } from "../../src/review/explain.js";
import { Revision } from "../../src/review/revision.js";
import type { Input } from "./mutate.js";

export interface Reach {
  functions: number;
  lowered: number;
}

function assertInsideFile({ file, start, end }: Span): void {
  assert(start >= 0 && start <= end && end <= file.bytes.length, `the span ${start}-${end} is not inside its file`);
}

/** Takes one file through every stage of the analysis. Whatever the file holds, this must not throw. */
export function exercise({ path, text }: Input): Reach {
  const index = new CodeIndex([]).withFiles(new Map([[path, Buffer.from(text, "latin1")]]));
  const revision = new Revision(index, new Store(DEFAULT_SETTINGS));
  const verdicts = (index.file(path)?.functions() ?? []).map((definition) => revision.examine(definition));
  for (const verdict of verdicts) {
    const { definition, passes, shortfall } = verdict.analysis;
    assert(passes.length > 0 || shortfall, "a function was passed over without a reason");
    assertInsideFile(definition.span);
    for (const { at, trace } of verdict.faults) [at, ...trace.map(({ span }) => span)].forEach(assertInsideFile);
    describeVerdict(verdict);
  }
  return { functions: verdicts.length, lowered: verdicts.filter(({ analysis }) => analysis.passes.length > 0).length };
}

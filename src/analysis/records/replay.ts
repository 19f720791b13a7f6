/** A second interpretation of a reviewed function, for a question that too few functions raise to ask it of all. */
import type { Pass } from "../analyze.js";
import type { Watcher } from "../exec/run.js";

/** Nothing else sees these paths, so `visit` may put marks on them. */
export function replay({ analyzer, ir, meter }: Pass, visit: Watcher): void {
  analyzer.review(ir, { removed: new Map(), isUnusual: false, watch: visit, meter });
}

import { MAX_FUNCTION_WORK } from "../../base/core/limits.js";
import type { Definition } from "../../frontend/index/definition.js";
import { tokenCountOf } from "../../frontend/syntax/code.js";
import type { Revision } from "../revision.js";

/** A proof also parses, lowers and checks the function, which takes about this much work for each of its tokens. */
const PROOF_PER_TOKEN = 2000;
/** The candidates for one group of faults come from a few walks over the function's tree. */
const DRAFT_PER_TOKEN = 160;

/** The fixes of one function may take as much work as its analysis may. */
export class Allowance {
  /** The functions that were refused something. */
  readonly exhausted = new Set<Definition>();
  private readonly spent = new Map<Definition, number>();

  constructor(private readonly head: Revision) {}

  grantDraft(definition: Definition): boolean {
    return !this.exhausted.has(definition) && this.grant([definition], (one) => tokenCountOf(one) * DRAFT_PER_TOKEN);
  }

  /** Whether these functions can be analysed once more. */
  grantProof(functions: Definition[]): boolean {
    return this.grant(
      functions,
      (one) => this.head.examine(one).analysis.meter.work + tokenCountOf(one) * PROOF_PER_TOKEN,
    );
  }

  private grant(functions: Definition[], costOf: (definition: Definition) => number): boolean {
    const totals = functions.map((one) => [one, (this.spent.get(one) ?? 0) + costOf(one)] as const);
    const over = totals.filter(([, total]) => total > MAX_FUNCTION_WORK);
    for (const [definition] of over) this.exhausted.add(definition);
    if (over.length === 0) for (const [definition, total] of totals) this.spent.set(definition, total);
    return over.length === 0;
  }
}

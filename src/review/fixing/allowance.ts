import { cached } from "../../base/core/collections.js";
import { LimitExceeded, MAX_FUNCTION_WORK } from "../../base/core/limits.js";
import { withScanBudget } from "../../base/core/scanning.js";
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

  private readonly accounts = new Map<Definition | undefined, { scanned: number }>();

  constructor(private readonly head: Revision) {}

  /** Undefined if the function has no allowance left for `work`. */
  draft<T>(definition: Definition, work: () => T): T | undefined {
    const isGranted =
      !this.exhausted.has(definition) && this.grant([definition], (one) => tokenCountOf(one) * DRAFT_PER_TOKEN);
    return isGranted ? this.scan([definition], work) : undefined;
  }

  /** Undefined if these functions cannot be analysed once more. */
  prove<T>(functions: Definition[], work: () => T): T | undefined {
    const isGranted = this.grant(
      functions,
      (one) => this.head.examine(one).analysis.meter.work + tokenCountOf(one) * PROOF_PER_TOKEN,
    );
    return isGranted ? this.scan(functions, work) : undefined;
  }

  private scan<T>(functions: Definition[], work: () => T): T | undefined {
    try {
      return withScanBudget(
        work,
        cached(this.accounts, functions[0], () => ({ scanned: 0 })),
      );
    } catch (error) {
      if (!(error instanceof LimitExceeded)) throw error;
      for (const definition of functions) this.exhausted.add(definition);
      return undefined;
    }
  }

  private grant(functions: Definition[], costOf: (definition: Definition) => number): boolean {
    const totals = functions.map((one) => [one, (this.spent.get(one) ?? 0) + costOf(one)] as const);
    const over = totals.filter(([, total]) => total > MAX_FUNCTION_WORK);
    for (const [definition] of over) this.exhausted.add(definition);
    if (over.length === 0) for (const [definition, total] of totals) this.spent.set(definition, total);
    return over.length === 0;
  }
}

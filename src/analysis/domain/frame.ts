import { cached } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import { type CallInstruction, type FunctionIR, type Variable } from "../../frontend/ir/ir.js";
import type { Type } from "../../frontend/sema/type.js";
import { levelOf, NO_DEMAND, type Demand } from "./demand.js";
import type { Acquisition } from "./events.js";
import { Meter } from "./meter.js";
import { POSITIVE } from "./range.js";
import { Value, type ValueTable } from "./value.js";

/** The names that the paths of one function share: for its variables, and for the objects made at each site. */
export class Frame {
  /** The code being interpreted. */
  at: Span;
  block = 0;
  /** Looking for faults, rather than only summing the function up for a caller. */
  readonly isRoot: boolean;
  readonly demand: Demand;
  /** Every path through a call binds the same parameters. */
  readonly parameterTypes = new Map<CallInstruction, (Type | undefined)[]>();
  private readonly addresses: Value[] = [];
  private readonly generations = new Map<object, Value[]>();
  private readonly sites = new Map<object, Map<string, Acquisition>>();

  constructor(
    readonly ir: FunctionIR,
    readonly values: ValueTable,
    demand: Demand | undefined,
    readonly meter = new Meter(),
  ) {
    this.at = ir.definition.nameSpan;
    this.isRoot = demand === undefined;
    this.demand = demand ?? NO_DEMAND;
  }

  addressOf(variable: Variable): Value {
    return (this.addresses[variable.id] ??= Object.assign(new Value("variable", variable.name), {
      variable,
      range: POSITIVE,
    }));
  }

  /** How much the caller wants to know of `value`. */
  levelOf(value: Value): number {
    return levelOf(this.demand, value);
  }

  /** The one acquisition that stands for this part of this instruction. */
  acquisition(site: object, part: string, make: () => Acquisition): Acquisition {
    return cached(
      cached(this.sites, site, () => new Map<string, Acquisition>()),
      part,
      make,
    );
  }

  get acquisitions(): Acquisition[] {
    return [...this.sites.values()].flatMap((parts) => [...parts.values()]);
  }

  /** The values that have stood for the objects of a site so far. */
  madeAt(site: object): Value[] {
    return cached(this.generations, site, () => []);
  }
}

/**
 * The contracts of the calls in one function. The sources, in order: the configuration, a model, attributes, the body,
 * the base, other paths and callers, the name. A later source only fills in what the earlier ones leave open.
 */
import type { Basis } from "../../base/core/basis.js";
import { cached } from "../../base/core/collections.js";
import type { FunctionModel } from "../../base/core/model.js";
import { UNKNOWN_VALUE, type CallInstruction } from "../../frontend/ir/ir.js";
import { withRowAt } from "../../frontend/ir/row-at-call.js";
import type { Callee } from "../../frontend/sema/callees.js";
import { UNKNOWN, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { demandAt, Level, type Demand } from "../domain/demand.js";
import type { Refusal, Summary } from "../summary/summary.js";
import type { Contract, PresumedOwner } from "./contract.js";
import { handlingsOf, unknownSummary, type Caller } from "./from-declaration.js";
import { presumedOwnerOf } from "./from-habits.js";
import { contractFromRow } from "./from-row.js";
import { leavesBlockOpen, rowFromTwins } from "./heap-twins.js";
import type { Presumption, ReleaseHint } from "./release-hints.js";

/** Reads callees for one function, within that function's budget. */
export interface Bodies {
  summaryOf(callee: Callee, demand: Demand): Summary | Refusal;
}

export class Contracts {
  private readonly known = new Map<CallInstruction, Map<Summary | Refusal, Contract>>();
  private readonly rows = new Map<CallInstruction, Contract | undefined>();

  constructor(
    private readonly caller: Caller,
    private readonly bodies: Bodies,
    readonly presumptions: ReadonlyMap<CallInstruction, Presumption>,
  ) {}

  /** `demand` is asked only if the callee has a body. It is undefined where nothing that the body may do would matter. */
  contractFor(call: CallInstruction, demand: () => Demand | undefined): Contract {
    const row = cached(this.rows, call, () =>
      call.callee.model || call.callee.bodies.length === 0 ? this.fromRow(call) : undefined,
    );
    if (row) return row;
    const wanted = call.callee.bodies.length > 0 && demand();
    const body = wanted ? this.bodies.summaryOf(call.callee, wanted) : wanted === false ? "out-of-reach" : "no-stake";
    const twin = leavesBlockOpen(call, body, this.caller.values.parameter(0)) ? this.fromRow(call) : undefined;
    if (twin) this.rows.set(call, twin);
    return twin ?? this.fromBody(call, body);
  }

  /** For a call that none of its body's cases fits, since the body's loops were cut short. */
  withoutBody(call: CallInstruction): Contract {
    return this.fromBody(call, "too-many-paths");
  }

  /** For a destructor or a clean-up function, which has no call instruction. */
  summaryOf(callee: Callee, demand: Demand): Summary | undefined {
    const body = this.bodies.summaryOf(callee, demand);
    return typeof body === "string" ? undefined : body;
  }

  /** For a clean-up function that has a row. With `isLast`, the variable `source` holds its object's only reference. */
  cleanupOf(callee: Callee, source: Expression, type: Type | undefined, isLast: boolean): Summary | undefined {
    const args = [{ value: UNKNOWN_VALUE, address: undefined, type: type ?? UNKNOWN, isMoved: false, source }];
    const call = { callee: withRowAt(callee, args), args, isIgnored: true, source };
    const { model } = call.callee;
    if (!model?.clears) return undefined;
    const row = isLast ? { ...model, clears: { ...model.clears, counted: false } } : model;
    return contractFromRow(this.caller.program, this.caller.values, call, row, this.basisOf(callee, row)).summary;
  }

  /** Every contract that was asked for. */
  all(): [CallInstruction, Contract][] {
    const rows = [...this.rows].flatMap(([call, row]): [CallInstruction, Contract][] => (row ? [[call, row]] : []));
    return [...this.known]
      .flatMap(([call, contracts]) =>
        [...contracts.values()].map((contract): [CallInstruction, Contract] => [call, contract]),
      )
      .concat(rows);
  }

  private fromRow(call: CallInstruction): Contract | undefined {
    const { program, values } = this.caller;
    const row = call.callee.model ?? rowFromTwins(program, call);
    return row && contractFromRow(program, values, call, row, this.basisOf(call.callee, row));
  }

  private basisOf({ model, declaration }: Callee, { name }: FunctionModel): Basis {
    if (!model) return "name";
    return declaration ? "attribute" : this.caller.program.models.isConfigured(name) ? "configuration" : "model";
  }

  private fromBody(call: CallInstruction, body: Summary | Refusal): Contract {
    return cached(
      cached(this.known, call, () => new Map<Summary | Refusal, Contract>()),
      body,
      () => {
        const [summary, refusal] = typeof body === "string" ? [undefined, body] : [body, undefined];
        let presumed: [PresumedOwner | undefined] | undefined;
        return {
          basis: summary && "body",
          summary: summary ?? unknownSummary(call),
          handlings: handlingsOf(this.caller, call, summary),
          refusal,
          presumedOwner: () => (presumed ??= [this.presume(call, summary)])[0],
        };
      },
    );
  }

  private presume(call: CallInstruction, summary: Summary | undefined): PresumedOwner | undefined {
    const presumption = this.presumptions.get(call);
    // A body that gives back what it was given, or something that is kept elsewhere, makes no owner.
    const isBorrowed = summary?.cases.some(
      ({ result, sharesResult }) => result.kind === "input" || result.kind === "into" || sharesResult,
    );
    if (!presumption || (isBorrowed && presumption.argument === undefined)) return undefined;
    const slot =
      presumption.argument === undefined
        ? undefined
        : this.caller.values.parameter(presumption.argument + Number(call.receiver !== undefined));
    if (slot && summary?.cases.some(({ writes }) => writes.get(slot)?.kind === "shared")) return undefined;
    return presumedOwnerOf(this.caller.program, call, presumption, (hint) => this.onlyEmpties(hint));
  }

  private onlyEmpties({ isStruct, callee, position }: ReleaseHint): boolean {
    if (!callee || isStruct || position === undefined) return false;
    const argument = this.caller.values.parameter(position);
    const cases = this.summaryOf(callee, demandAt(position, Level.validity))?.cases;
    return cases?.every(({ invalidates, retains }) => !invalidates.has(argument) && !retains.has(argument)) ?? false;
  }
}

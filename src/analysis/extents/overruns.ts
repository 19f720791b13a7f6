/** All the overruns of one function: on its paths, in its sizes, and in the callees that it hands a buffer to. */
import type { Basis } from "../../base/core/basis.js";
import { uniqueBy } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { Evidence } from "../domain/events.js";
import type { Observation } from "../hazards/verdict.js";
import { overrunInCallee } from "./callees.js";
import type { Handover } from "./handovers.js";
import { misfitsOf, type Misfit } from "./misfits.js";
import type { PathOverrun } from "./overrun.js";
import { pathOverrunsOf } from "./path-overruns.js";

export type Overrun =
  | PathOverrun
  | ({ kind: "overrun"; at: Expression; origin: Span; basis: Basis } & (
      { reason: "misfit"; misfit: Misfit } | { reason: "callee"; handover: Handover; access: Evidence }
    ));

export function overrunsOf(observation: Observation): Overrun[] {
  const misfits = misfitsOf(observation).map((misfit): Overrun => ({
    kind: "overrun",
    reason: "misfit",
    misfit,
    at: misfit.at,
    origin: misfit.at.span,
    basis: misfit.basis,
  }));
  const inCallees = observation.hazards.handovers.flatMap((handover): Overrun[] => {
    const access = overrunInCallee(observation.analyzer.program, handover);
    const at = handover.call.source;
    return access ? [{ kind: "overrun", reason: "callee", handover, access, at, origin: at.span, basis: "body" }] : [];
  });
  return uniqueBy([...misfits, ...pathOverrunsOf(observation), ...inCallees], ({ at }) => at.span.start);
}

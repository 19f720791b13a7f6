/** The overruns among the suspicions that a number is out of range, or a container too short. */
import { uniqueBy } from "../../base/core/collections.js";
import { contains, textOf } from "../../base/core/source.js";
import type { CallInstruction } from "../../frontend/ir/ir.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeAt, codeOf } from "../../frontend/syntax/code.js";
import { calleeName, spell, withoutCasts, type SyntaxNode } from "../../frontend/syntax/walk.js";
import type { Origin } from "../domain/observed.js";
import type { Arrival, Lead } from "../hazards/suspicions.js";
import {
  endsSearch,
  faultyArrivals,
  isAsserted,
  isTestCode,
  mayChangeInLoop,
  mayGiveUp,
  mayHideStores,
  nodesAround,
  type Observation,
} from "../hazards/verdict.js";
import { callsInFile } from "../nullness/habits.js";
import { takesAddress, type PathOverrun } from "./overrun.js";

const MIN_TESTING_CALLERS = 3;
const CONVERSION = /%[^a-zA-Z%"]*[hlzjt]*[a-zA-Z%]/g;
/** The function works out how much room it needs. */
const MEASURES = /\bstrn?len\s*\(|printf\s*\(\s*(NULL|nullptr|0)\s*,|alloc\w*\s*\([^;]*[*+]/;
const FIXED_LIMIT = /<=?\s*\(?(\d|sizeof|[A-Z][A-Z0-9_]{2,}|k[A-Z])/;

/** A chain of `n += snprintf(...)` has one cause, and gets one finding. */
export function suspectsOf(observation: Observation): PathOverrun[] {
  const all = observation.hazards.leads.flatMap((lead) =>
    lead.origin.flaw === "null" ? [] : suspectOf(observation, lead),
  );
  return uniqueBy(
    all.toSorted((a, b) => a.origin.start - b.origin.start),
    (one) => (one.reason === "suspect" && one.from.flaw === "unbounded" ? spell(one.subject) : one),
  );
}

function suspectOf(observation: Observation, lead: Lead): PathOverrun[] {
  const { ir, syntax } = observation;
  const { definition } = ir;
  const { origin } = lead;
  const { kind, span, flaw } = origin;
  if (kind === "result" && !isUnfitResult(observation, origin)) return [];
  const isHarmful = ({ reliance: { subject, at, isTerminator } }: Arrival): boolean => {
    if (isAsserted(definition, subject, at.span) || takesAddress(syntax, at)) return false;
    if (kind === "result") return true;
    if (mayGiveUp(definition, syntax, lead, at.span) || mayChangeInLoop(syntax, subject, span, at.span)) return false;
    return kind === "test"
      ? (isTerminator === true && flaw === "high") || !endsSearch(syntax, span)
      : !mayHideStores(definition, span, at.span);
  };
  // That a string is ended only sometimes has nothing to do with how long it is.
  const isTerminated = flaw === "high" && lead.arrivals.every(({ reliance }) => reliance.isTerminator);
  const least = flaw === "unbounded" ? 0 : isTerminated || origin.call?.callee.model ? 1 / 4 : 1;
  const [first] = faultyArrivals(lead, isHarmful, least);
  if (!first) return [];
  const { subject, at } = first.reliance;
  return [
    {
      kind: "overrun",
      reason: "suspect",
      subject,
      from: origin,
      at,
      origin: span,
      basis: origin.call?.callee.bodies.length ? "body" : "model",
    },
  ];
}

function isUnfitResult(observation: Observation, { call, span }: Origin): boolean {
  const { definition } = observation.ir;
  const model = call?.callee.model;
  if (!call || isTestCode(definition)) return false;
  if (!model) {
    const others = callsInFile(definition.file, call.callee.name).filter(
      (other) => !contains(span, other.span) && !contains(other.span, span),
    );
    return others.length >= MIN_TESTING_CALLERS && others.every(({ isTested }) => isTested);
  }
  return model.returnsLength?.kind !== "wanted" || mayBeTruncated(observation, call);
}

/** A few numbers fit into any buffer that is meant for them. Someone else's text need not, nor what a loop adds up. */
function mayBeTruncated({ ir, syntax }: Observation, { args, source }: CallInstruction): boolean {
  if (MEASURES.test(codeOf(ir.definition))) return false;
  const format = args.findIndex((argument) => withoutCasts(argument.source).kind === "string");
  const written = args[format]?.source.span;
  const conversions = (written ? (textOf(written).match(CONVERSION) ?? []) : []).filter((one) => one !== "%%");
  const isForeign = (text: Expression): boolean =>
    text.kind === "member" ||
    (text.kind === "name" && ir.parameters.some(({ name }) => name === text.name)) ||
    (text.kind === "call" && calleeName(text.callee) === "c_str");
  const printsText = conversions.some((conversion, at) => {
    const argument = args[format + 1 + at];
    return (
      conversion === "%s" &&
      argument !== undefined &&
      !argument.type.isArray &&
      isForeign(withoutCasts(argument.source))
    );
  });
  const around = nodesAround(syntax, source.span);
  const isSummed = around.some((node) => node.kind === "assign" && node.operator === "+=");
  // The buffer of a hex dump is sized for it.
  const isDump = conversions.length > 0 && conversions.every((one) => /^%[0.]?2.*[xX]$|^%c$/.test(one));
  return printsText || (isSummed && !isDump && around.some(isOpenLoop));
}

function isOpenLoop(node: SyntaxNode): boolean {
  return (
    node.kind === "range-for" ||
    (node.kind === "loop" &&
      !(node.condition && (node.condition.kind === "number" || FIXED_LIMIT.test(codeAt(node.condition.span)))))
  );
}

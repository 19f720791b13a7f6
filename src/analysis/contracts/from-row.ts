/** The contract of a call that has a row: from the configuration, a library's model, or attributes. */
import type { Basis } from "../../base/core/basis.js";
import type { FunctionModel } from "../../base/core/model.js";
import { HELD_SLOT, type CallInstruction } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { categoryOf } from "../../frontend/sema/type.js";
import { spell } from "../../frontend/syntax/walk.js";
import { ANY, between, NONZERO, NULL, POSITIVE, type Range } from "../domain/range.js";
import { fresh, MAY_BE_NULL, type Value, type ValueTable } from "../domain/value.js";
import { INERT, summaryOfCases, UNKNOWN_RESULT, type Case, type Owner, type Result } from "../summary/summary.js";
import { DESCRIBED, type Contract, type Handling } from "./contract.js";
import { isFormatted } from "./formats.js";

const RESULTS: Record<NonNullable<FunctionModel["success"]>, { success: Range; failure: Range }> = {
  zero: { success: NULL, failure: NONZERO },
  nonzero: { success: between(1, 1), failure: NULL },
  nonnegative: { success: between(0, Infinity), failure: between(-1, -1) },
  positive: { success: POSITIVE, failure: between(-1, 0) },
};
const IS_PURE = /^(w?(str|wcs|mem)n?(case|i)?cmp|is[a-z]+)$/;

export function contractFromRow(
  program: Program,
  values: ValueTable,
  call: CallInstruction,
  row: FunctionModel,
  basis: Basis,
): Contract {
  const described = [row.releases?.argument, row.advances];
  const filled = (row.allocates ?? row.initializes)?.argument;
  const handlings = call.args.map((_, position): Handling => {
    if (described.includes(position)) return DESCRIBED;
    const access = position === filled || row.keeps?.includes(position) ? "read" : "library";
    return { ...DESCRIBED, access, isKey: isFormatted(call, position) };
  });
  const summary = summaryOfCases(casesOf(program, values, call, row, basis));
  return { basis, summary, handlings, refusal: undefined, presumedOwner: () => undefined };
}

function casesOf(
  program: Program,
  values: ValueTable,
  call: CallInstruction,
  row: FunctionModel,
  basis: Basis,
): Case[] {
  const { allocates, initializes, releases, neverReturnsIf } = row;
  const decider = neverReturnsIf && call.args[neverReturnsIf.argument];
  if (
    row.neverReturns ||
    (decider && neverReturnsIf.isOneOf.includes(decider.source.span.macro ?? spell(decider.source)))
  )
    return [];
  if (row.advances !== undefined) return advancing(call, values.parameter(row.advances));
  const argument = (position: number): Value => values.parameter(position);
  const common: Case = {
    ...INERT,
    condition: new Map(
      neverReturnsIf?.isNonzero && decider?.type.pointers === 0 ? [[argument(neverReturnsIf.argument), NULL]] : [],
    ),
    retains: new Set(row.keeps?.filter((position) => position < call.args.length).map(argument)),
  };
  const done =
    releases && releases.argument < call.args.length
      ? releasing(program, common, argument(releases.argument), call, row, basis)
      : common;
  const made = allocates ?? initializes;
  if (!made) return [{ ...done, result: borrowedResult(program, values, call, row) }];

  const slot = made.argument === undefined ? undefined : argument(made.argument);
  const owner: Owner = {
    kind: "owner",
    acquisition: { source: call.source, by: call.callee.name || row.name, family: made.family, basis, evidence: [] },
    range: slot || releases ? POSITIVE : ANY,
    parts: new Map(),
    isOptional: false,
    // A failure that is not looked at here may be found out later, through a global error state.
    isUncertain: slot !== undefined && call.isIgnored && row.success !== undefined,
  };
  const { success, failure } = RESULTS[row.success ?? "nonzero"];
  const succeeded: Case = slot
    ? {
        ...done,
        writes: new Map([[initializes ? slot.field(HELD_SLOT) : slot, owner]]),
        result: { kind: "unknown", range: row.success ? success : ANY },
      }
    : { ...done, result: owner };
  const canFail = !call.isIgnored && (releases !== undefined || (slot !== undefined && row.success !== undefined));
  return canFail ? [{ ...common, result: { kind: "unknown", range: failure } }, succeeded] : [succeeded];
}

function releasing(
  { models }: Program,
  common: Case,
  pointer: Value,
  call: CallInstruction,
  row: FunctionModel,
  basis: Basis,
): Case {
  const { family = "", counted } = row.releases ?? {};
  // A struct that a library has set up may be set up and ended many times over.
  const isStruct = models.isInitialized(family);
  const releaser = { name: call.callee.name, family, basis, evidence: [], isCounted: isStruct || counted };
  return {
    ...common,
    invalidates: new Map([[isStruct ? pointer.field(HELD_SLOT).content : pointer, releaser]]),
    // What the old block holds lives on in the new one.
    havocs: row.allocates ? [pointer] : [],
  };
}

/** The next token either is the last, or leaves the cursor further into the same block. */
function advancing({ source }: CallInstruction, cursor: Value): Case[] {
  const token = cursor.content;
  const common: Case = {
    ...INERT,
    requires: [{ value: token, at: source.span, condition: new Map(), after: [] }],
    result: { kind: "input", value: token, range: ANY },
  };
  const further: Result = { kind: "input", value: token.derive("offset", "", fresh(POSITIVE)), range: POSITIVE };
  return [
    { ...common, writes: new Map([[cursor, { kind: "unknown", range: NULL }]]) },
    { ...common, condition: new Map([[token, NONZERO]]), writes: new Map([[cursor, further]]) },
  ];
}

function borrowedResult(
  { models }: Program,
  values: ValueTable,
  { args }: CallInstruction,
  row: FunctionModel,
): Result {
  // An iterator of the project's own class is copied, and points wherever its fields say.
  if (models.isInStd(row.name) && args[0] && categoryOf(args[0].type) === "record") return UNKNOWN_RESULT;
  if (row.returnsStack) return { kind: "stack", range: POSITIVE };
  const given = (position: number | undefined): Value | undefined =>
    position === undefined || args[position]?.value.kind === "constant" ? undefined : values.parameter(position);
  const value =
    given(row.returnsArgument) ??
    given(row.returnsInto)?.derive("offset", MAY_BE_NULL, values.make("symbol", "offset", ANY));
  if (value) return { kind: "input", value, range: ANY };
  if (IS_PURE.test(row.name)) return { kind: "answer", range: ANY };
  const length = row.returnsLength?.kind;
  return length === "string" || length === "count" ? { kind: "unknown", range: between(0, Infinity) } : UNKNOWN_RESULT;
}

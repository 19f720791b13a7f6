/** What a callee's signature, the base and its name say of the things that its body does not show. */
import { isDefined } from "../../base/core/collections.js";
import type { CallInstruction, FunctionIR } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { ANY, NONZERO } from "../domain/range.js";
import type { Value, ValueTable } from "../domain/value.js";
import { INERT, summaryOfCases, type Summary } from "../summary/summary.js";
import type { Handling } from "./contract.js";
import { isFormatted } from "./formats.js";
import {
  sharesPrefix,
  suggestsAllocator,
  suggestsBookkeeping,
  suggestsErrorValue,
  suggestsKeeping,
  suggestsQuery,
  suggestsRelease,
  wordsOf,
} from "./naming.js";
import { variableIn, type ReleaseHints } from "./release-hints.js";

/** Methods that fill or query their object, and do not register or delete it. */
const ACCESSOR =
  /^(set|get|is|has|add|mutable|size|empty|clear|reserve|resize|push|append|init|name|type|data|begin|end|valid|next|key|value|status|seek|operator)$/;

/** As `setParent` does. */
const FINDS_OWNER = /^set_?(parent|owner|auto_?delete)/i;

export interface Caller {
  program: Program;
  values: ValueTable;
  ir: FunctionIR;
  /** The releases that the change removed. */
  removed: ReleaseHints;
}

/** The one case of code that is not followed. */
export function unknownSummary({ callee: { name, returns } }: CallInstruction): Summary {
  const kind = suggestsQuery(name) && returns.pointers === 0 ? "answer" : "unknown";
  const range = kind === "unknown" && suggestsErrorValue(name) ? NONZERO : ANY;
  return summaryOfCases([{ ...INERT, havocsGlobals: true, result: { kind, range } }]);
}

/** Whether some case releases, stores or returns the value, or empties the place that held it. */
export function isSeenToTake({ cases }: Summary, value: Value): boolean {
  const isRefilled = cases.some(({ writes }) => value.base && writes.get(value.base)?.kind === "owner");
  return cases.some(
    ({ stores, result, invalidates, writes }) =>
      stores.includes(value) ||
      (result.kind === "input" && result.value.root === value && value.base !== undefined && writes.has(value.base)) ||
      (invalidates.has(value) && !isRefilled),
  );
}

/** The position among a call's inputs of the callee's parameter pack, which stands for all the arguments from there on. */
export function packPosition({ callee: { signature }, receiver }: CallInstruction): number | undefined {
  const type = signature?.isVariadic ? signature.parameters.at(-1)?.type : undefined;
  const isPack = signature && type && !type.reference && signature.templateParameters.includes(type.name);
  return isPack ? signature.parameters.length - 1 + Number(receiver !== undefined) : undefined;
}

function onlyBorrows({ cases }: Summary, value: Value): boolean {
  return cases.every(
    ({ stores, retains, invalidates, result, writes }) =>
      !stores.includes(value) &&
      !retains.has(value) &&
      !invalidates.has(value) &&
      [result, ...writes.values()].every(({ kind }) => kind !== "input"),
  );
}

/** `summary` is that of the callee's body, if it was followed. */
export function handlingsOf(caller: Caller, call: CallInstruction, summary: Summary | undefined): Handling[] {
  const { callee, receiver, args, form } = call;
  const { name, signature } = callee;
  const keepsParts = suggestsKeeping(name);
  const isKey = keepsParts || suggestsBookkeeping(name);
  const pack = packPosition(call);
  const isPackBorrowed = summary && pack !== undefined && onlyBorrows(summary, caller.values.parameter(pack));
  const given = args.map((_, position): Handling => {
    const common = { keeping: keepingOf(caller, call, position, summary), isKey, keepsParts };
    if (isFormatted(call, position)) return { ...common, access: "printed", isKey: true };
    if (summary && position < (signature?.parameters.length ?? Infinity)) return { ...common, access: "described" };
    if (isPackBorrowed) return { ...common, access: "unknown", keeping: "borrows" };
    const type = caller.program.callees.parameterType(callee, position);
    const isOnlyRead =
      type?.isConst &&
      type.pointers === 1 &&
      !type.reference &&
      !keepsParts &&
      !suggestsRelease(name) &&
      form !== "construct";
    return { ...common, access: isOnlyRead ? "read" : "unknown" };
  });
  const isAccessor =
    !summary && ACCESSOR.test(wordsOf(name)[0] ?? "") && !FINDS_OWNER.test(name) && form !== "construct";
  const self: Handling | undefined = receiver && {
    access: summary ? "described" : signature?.specifiers.has("const") ? "read" : "unknown",
    keeping: isAccessor ? "borrows-by-name" : keepingOf(caller, call, -1, summary),
    isKey: false,
    keepsParts: false,
  };
  return [self, ...given].filter(isDefined);
}

/** A `position` of -1 stands for the receiver. */
function keepingOf(
  caller: Caller,
  call: CallInstruction,
  position: number,
  summary: Summary | undefined,
): Handling["keeping"] {
  const { callee, receiver, form } = call;
  const { name, returns } = callee;
  if (form === "construct" || suggestsRelease(name)) return "takes";
  const isReceiver = position < 0;
  if (isReceiver && !summary && FINDS_OWNER.test(name)) return "takes";
  const type = isReceiver ? undefined : caller.program.callees.parameterType(callee, position);
  const isConst = type !== undefined && type.isConst && type.pointers === 1;
  // As in `text = append(text, more)`.
  const isHandedBack =
    position === 0 &&
    returns.pointers > 0 &&
    !returns.isConst &&
    type?.name === returns.name &&
    type.pointers === returns.pointers &&
    !type.isConst &&
    (summary?.cases.some(({ result }) => result.kind === "unknown" && result.range.max > 0) ?? true);
  if (isHandedBack) return "takes";
  const formal = caller.values.parameter(position + Number(receiver !== undefined));
  const variable = variableIn((isReceiver ? receiver : call.args[position])?.value);
  const wasLent = caller.removed.get(variable?.name ?? "")?.borrowers?.has(name);
  const decidesByResult =
    !isReceiver &&
    !call.isIgnored &&
    summary?.cases.some(({ stores }) => stores.includes(formal)) &&
    summary.cases.some(({ retains }) => !retains.has(formal));
  // In `list_add(list, item)` the first is the keeper, though in `timer_add(timer, delay)` it is kept.
  const mayBeKeeper = position === 0 && call.args.length > 1 && !receiver && sharesPrefix(name, `${type?.name}_new`);
  const isTaken =
    (suggestsKeeping(name) && !isReceiver && !mayBeKeeper && !(isConst && summary)) ||
    (summary && isSeenToTake(summary, formal));
  if (isTaken && (!wasLent || decidesByResult)) return "takes";
  if (isConst) return "borrows";
  return !summary && (suggestsQuery(name) || suggestsAllocator(caller.ir.definition.name))
    ? "borrows-by-name"
    : "may-keep";
}

/** The contract of a call that has a row: from the configuration, a library's model, or attributes. */
import type { Basis } from "../../base/core/basis.js";
import type { FunctionModel, Output, Reference, Storage } from "../../base/core/model.js";
import { HELD_SLOT, type CallInstruction } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { categoryOf, type Type } from "../../frontend/sema/type.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Releaser } from "../domain/events.js";
import { ANY, between, NEGATIVE, NONZERO, NULL, POSITIVE, type Range } from "../domain/range.js";
import type { ReferenceChange } from "../domain/references.js";
import { fresh, MAY_BE_NULL, type Value, type ValueTable } from "../domain/value.js";
import { INERT, summaryOfCases, UNKNOWN_RESULT, type Case, type Owner, type Result } from "../summary/summary.js";
import { DESCRIBED, type Contract, type Handling } from "./contract.js";
import { isFormatted } from "./formats.js";
import { suggestsBookkeeping, suggestsCount } from "./naming.js";

type Call = Pick<CallInstruction, "callee" | "args" | "isIgnored" | "source">;

const MINUS_ONE = between(-1, -1);
const RESULTS: Record<NonNullable<FunctionModel["success"]>, { success: Range; failure: Range }> = {
  zero: { success: NULL, failure: NONZERO },
  nonzero: { success: between(1, 1), failure: NULL },
  nonnegative: { success: between(0, Infinity), failure: MINUS_ONE },
  positive: { success: POSITIVE, failure: between(-1, 0) },
  length: { success: POSITIVE, failure: MINUS_ONE },
  "not-error": { success: NULL, failure: NEGATIVE },
  pointer: { success: POSITIVE, failure: NULL },
  "not-error-pointer": { success: POSITIVE, failure: NEGATIVE },
};
const IS_PURE = /^(w?(str|wcs|mem)n?(case|i)?cmp|is[a-z]+)$|^Py\w+_Check(Exact)?$/;

export function contractFromRow(
  program: Program,
  values: ValueTable,
  call: Call,
  row: FunctionModel,
  basis: Basis,
): Contract {
  const handlings = call.args.map((_, position) => handlingOf(call, row, position));
  const summary = summaryOfCases(new RowCases(program, values, call, row, basis).all());
  return { basis, summary, handlings, refusal: undefined, presumedOwner: () => undefined };
}

function handlingOf(call: Call, row: FunctionModel, position: number): Handling {
  if ([row.releases?.argument, row.clears?.argument, row.advances].includes(position)) return DESCRIBED;
  const outputs = (row.outputs ?? []).filter(({ family, into }) => (family ?? into) !== undefined);
  const filled = [row.allocates, row.initializes, row.regrows, ...outputs].map((one) => one?.argument);
  const named = [filled, row.references, row.keeps, row.keepsOnSuccess, row.takes?.arguments].flat();
  const mayBeKey = position > 0 && suggestsBookkeeping(row.name) && !row.dereferences?.includes(position);
  return {
    ...DESCRIBED,
    access: named.includes(position) ? "read" : "library",
    keeping: row.mayKeep?.includes(position) ? "may-keep" : "takes",
    // A table may want only the address of a key.
    isKey: isFormatted(call, position) || mayBeKey,
  };
}

function mayBeWritten({ name, pointers, isConst }: Type): boolean {
  return !isConst && !(pointers <= 1 && /^(g?char|int|gsize|size_t)$/.test(name));
}

class RowCases {
  constructor(
    private readonly program: Program,
    private readonly values: ValueTable,
    private readonly call: Call,
    private readonly row: FunctionModel,
    private readonly basis: Basis,
  ) {}

  all(): Case[] {
    const { call, row } = this;
    if (this.neverReturns()) return [];
    if (row.advances !== undefined) return advancing(call, this.values.parameter(row.advances));
    const always = this.always();
    const outputs = this.outputs();
    const errors = outputs.filter(({ onFailure }) => onFailure);
    const results = outputs.filter(({ onFailure }) => !onFailure);
    const makesResult = row.allocates !== undefined && row.allocates.argument === undefined;
    const kind = row.success ?? (makesResult ? "pointer" : row.allocates && row.releases && "nonzero");
    const isConditional =
      outputs.length > 0 ||
      row.takes?.onSuccess === true ||
      (row.keepsOnSuccess ?? row.retains) !== undefined ||
      (makesResult && (row.releases !== undefined || kind === "not-error-pointer"));
    const mayFail = kind !== undefined && row.returnsNull !== "never";
    const canFail = mayFail && isConditional && (!call.isIgnored || errors.length > 0);
    const { success, failure } = RESULTS[kind ?? "nonzero"];
    const done = this.succeeded(always);
    // A failure that is not looked at here may be found out later, through a global error state.
    const isUncertain = mayFail && !canFail;
    const writes = new Map([
      ...done.writes,
      ...this.writesOf(results, isUncertain),
      ...(kind === undefined ? this.writesOf(errors, true) : this.clearingsOf(errors)),
    ]);
    const result = makesResult
      ? this.resultOwner(canFail || row.releases !== undefined)
      : this.borrowedResult(row.success ? success : undefined);
    if (!canFail) return [{ ...done, writes, result }];
    // A call that fails may clear its outputs, or leave them.
    const cleared = this.given(row.outputs?.filter(({ onFailure }) => !onFailure).map(({ argument }) => argument));
    const failed: Case = {
      ...always,
      havocs: [...always.havocs, ...cleared],
      writes: new Map([...always.writes, ...this.writesOf(errors, false)]),
      result: { kind: "unknown", range: failure },
    };
    return [failed, { ...done, writes, result }];
  }

  private neverReturns(): boolean {
    const { neverReturns, neverReturnsIf } = this.row;
    const source = neverReturnsIf && this.call.args[neverReturnsIf.argument]?.source;
    return Boolean(neverReturns || (source && neverReturnsIf.isOneOf.includes(source.span.macro ?? spell(source))));
  }

  /** The parameters for those of these arguments that the call has. */
  private given(positions: readonly (number | undefined)[] = []): Value[] {
    return positions.flatMap((at) => (at !== undefined && at < this.call.args.length ? this.values.parameter(at) : []));
  }

  private pointer(position: number | undefined): Value | undefined {
    const isConstant = position === undefined || this.call.args[position]?.value.kind === "constant";
    return isConstant ? undefined : this.given([position])[0];
  }

  /** What it does whether or not it succeeds. */
  private always(): Case {
    const { call, row } = this;
    const { neverReturnsIf, takes, releases, clears, regrows, callsBack = false } = row;
    const decider = neverReturnsIf?.isNonzero && call.args[neverReturnsIf.argument]?.type.pointers === 0;
    const touched = call.args.flatMap(({ type }, at) =>
      callsBack && mayBeWritten(type) && !this.isFilled(at) ? [at] : [],
    );
    // A repository's row need not say that the result is the new reference.
    const mayBeReturned = this.basis !== "model" && !call.isIgnored && row.returnsArgument === undefined;
    const invalidates = new Map<Value, Releaser>();
    const writes = new Map<Value, Result>();
    const havocs = this.given(touched);
    const [slot, buffer] = [this.pointer(clears?.argument), this.pointer(regrows?.argument)];
    if (clears && slot) {
      this.release(clears, slot.content, invalidates, havocs);
      writes.set(slot, { kind: "unknown", range: NULL });
    }
    const [released] = this.given([releases?.argument]);
    if (releases && released && !row.allocates) this.release(releases, released, invalidates, havocs);
    if (regrows && buffer) writes.set(buffer, { ...this.owner(regrows, POSITIVE), isOptional: true });
    const reused = this.contentsOf(row.overwrites);
    if (reused) invalidates.set(reused, this.releaser("clear", false));
    return {
      ...INERT,
      condition: new Map(decider ? [[this.values.parameter(neverReturnsIf.argument), NULL]] : []),
      retains: new Set(
        this.given([...(row.keeps ?? []), ...(row.mayKeep ?? []), mayBeReturned ? row.references : undefined]),
      ),
      references: new Map([
        ...this.changes("takes", [row.references]),
        ...this.changes("steals", takes?.onSuccess ? [] : takes?.arguments),
      ]),
      invalidates,
      writes,
      havocs,
      havocsGlobals: callsBack,
    };
  }

  private succeeded(always: Case): Case {
    const { takes, keepsOnSuccess, retains, releases, allocates } = this.row;
    const { until = [], family, holders } = retains ?? {};
    const stolen = this.changes("steals", takes?.onSuccess ? takes.arguments : []);
    const done = {
      ...always,
      references: new Map([...always.references, ...stolen]),
      retains: new Set([...always.retains, ...this.given(keepsOnSuccess)]),
      defers: this.given(retains?.arguments).map((value) => ({
        value,
        until,
        family,
        holders: this.given(holders),
        basis: this.basis,
        evidence: [],
      })),
    };
    const [old] = allocates ? this.given([releases?.argument]) : [];
    if (!old || !releases) return done;
    const invalidates = new Map(always.invalidates);
    this.release(releases, old, invalidates, []);
    // What the old block holds lives on in the new one.
    return { ...done, invalidates, havocs: [...always.havocs, old] };
  }

  /** Whether the row itself says what becomes of the memory at this argument. */
  private isFilled(position: number): boolean {
    const { allocates, initializes, releases, clears, regrows, outputs = [] } = this.row;
    const isStruct = this.call.args[position]?.value.kind === "variable";
    return (
      isStruct ||
      [allocates, initializes, releases, clears, regrows, ...outputs].some((one) => one?.argument === position)
    );
  }

  private changes(kind: ReferenceChange["kind"], positions: (number | undefined)[] = []): [Value, ReferenceChange][] {
    return this.given(positions).map((value) => [value, { kind, counter: "", basis: this.basis, evidence: [] }]);
  }

  private named(family: string): string {
    return this.basis === "model" ? this.program.models.renamed(family) : family;
  }

  private releaser(family: string, isCounted: boolean | undefined): Releaser {
    // As in `kref_put(&port->users, release)`.
    const given = this.call.args[this.row.releases?.argument ?? -1]?.value;
    const isCounter = isCounted && this.basis === "model" && given?.kind === "field" && suggestsCount(given.name);
    const counter = isCounter ? given.name : undefined;
    return {
      name: this.call.callee.name,
      family: this.named(family),
      basis: this.basis,
      evidence: [],
      isCounted,
      counter,
    };
  }

  private release(
    { family, counted }: { family: string; counted?: boolean },
    pointer: Value,
    invalidates: Map<Value, Releaser>,
    havocs: Value[],
  ): void {
    // A struct that a library has set up may be set up and ended many times over.
    const isStruct = this.program.models.isInitialized(family);
    invalidates.set(isStruct ? pointer.field(HELD_SLOT).content : pointer, this.releaser(family, isStruct || counted));
    // Where `free` only frees a block, a library's destructor also sees to what its object holds.
    if (this.row.callsBack && !isStruct) havocs.push(pointer);
  }

  private outputs(): Output[] {
    const { allocates, initializes, outputs = [] } = this.row;
    const { argument } = allocates ?? {};
    const first = argument === undefined ? initializes : { ...allocates, argument };
    return [...(first ? [first] : []), ...outputs].filter(
      (one: Output) => (one.family ?? one.into) !== undefined && this.pointer(one.argument) !== undefined,
    );
  }

  /** A success leaves null in place of a message. */
  private clearingsOf(errors: Output[]): [Value, Result][] {
    const slots = this.given(errors.filter(({ ifEmpty }) => !ifEmpty).map(({ argument }) => argument));
    return slots.map((slot) => [slot, { kind: "unknown", range: NULL }]);
  }

  private writesOf(outputs: Output[], isUncertain: boolean): [Value, Result][] {
    return outputs.flatMap((output): [Value, Result][] => {
      const { argument, family, into, count = 1 } = output;
      const slot = this.values.parameter(argument);
      if (family === undefined) return [[slot, this.pointerInto(into) ?? UNKNOWN_RESULT]];
      const isOwn = output.argument === (this.row.allocates ?? this.row.initializes)?.argument;
      const range = output.mayBeNull || (isUncertain && !isOwn) ? ANY : POSITIVE;
      const owner = { ...this.owner({ ...output, family }, range), isUncertain, isOptional: output.ifEmpty === true };
      if (this.program.models.isInitialized(family)) return [[slot.field(HELD_SLOT), owner]];
      // The front end writes `a[0]` as `*a`, and `a[1]` as a field.
      return Array.from({ length: count }, (_, at) => [at === 0 ? slot : slot.field(`[${at}]`), owner]);
    });
  }

  private owner({ family, reference }: { family: string; reference?: Reference }, range: Range): Owner {
    const { call, row, basis } = this;
    const counting = reference && {
      isCounted: true,
      isShared: reference === "shared",
      isFloating: reference === "floating",
    };
    return {
      kind: "owner",
      acquisition: {
        source: call.source,
        by: call.callee.name || row.name,
        family: this.named(family),
        basis,
        evidence: [],
        ...counting,
      },
      range,
      parts: new Map(),
      isOptional: false,
      isUncertain: false,
    };
  }

  private resultOwner(hasSucceeded: boolean): Result {
    const { allocates, releases, returnsNull } = this.row;
    // An ignored descriptor fills the place of a standard stream, and the text of an ended string was taken out before.
    const mayBeIgnored =
      allocates?.family === "descriptor" ||
      (returnsNull === "never" && releases && releases.family !== allocates?.family);
    if (!allocates || (mayBeIgnored && this.call.isIgnored)) return UNKNOWN_RESULT;
    return this.owner(allocates, hasSucceeded || returnsNull === "never" ? POSITIVE : ANY);
  }

  private pointerInto(position: number | undefined): Result | undefined {
    const value = this.pointer(position)?.derive("offset", MAY_BE_NULL, this.values.make("symbol", "offset", ANY));
    return value && { kind: "input", value, range: ANY };
  }

  private contentsOf(storage: Storage | undefined): Value | undefined {
    const holder = storage?.name ? this.values.make("global", storage.name, POSITIVE) : this.pointer(storage?.argument);
    return holder?.derive("inside", "");
  }

  /** `range` is that of a success, for a row that says which results those are. */
  private borrowedResult(range: Range | undefined): Result {
    const { call, row } = this;
    // An iterator of the project's own class is copied, and points wherever its fields say.
    if (this.program.models.isInStd(row.name) && call.args[0] && categoryOf(call.args[0].type) === "record")
      return UNKNOWN_RESULT;
    if (row.returnsStack) return { kind: "stack", range: POSITIVE };
    if (row.returnsBorrowed)
      return { kind: "borrowed", lender: this.pointer(row.returnsBorrowed.from), range: range ?? ANY };
    const value = this.given([row.extends?.argument])[0] ?? this.pointer(row.returnsArgument);
    const pointer: Result | undefined = value
      ? { kind: "input", value, range: ANY }
      : this.pointerInto(row.returnsInto);
    if (pointer) return range ? { ...pointer, range } : pointer;
    const stored = this.contentsOf(row.returnsStorage)?.derive("offset", MAY_BE_NULL, this.values.zero);
    if (stored) return { kind: "input", value: stored, range: ANY };
    if (range) return { kind: "unknown", range };
    if (IS_PURE.test(row.name)) return { kind: "answer", range: ANY };
    const length = row.returnsLength?.kind;
    return length === "string" || length === "count"
      ? { kind: "unknown", range: between(0, Infinity) }
      : UNKNOWN_RESULT;
  }
}

/** The next token either is the last, or leaves the cursor further into the same block. */
function advancing({ source }: Call, cursor: Value): Case[] {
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

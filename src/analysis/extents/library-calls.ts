/** The memory that modelled calls allocate, read and write, and the strings that they leave there. */
import { isSelfContained, type Access as Row, type Amount, type FunctionModel } from "../../base/core/model.js";
import { textOf } from "../../base/core/source.js";
import type { Argument, CallInstruction } from "../../frontend/ir/ir.js";
import { WIDE_CHARACTER_SIZE } from "../../frontend/sema/sizes.js";
import { pointee } from "../../frontend/sema/type.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";
import { constant, isZero, minus, ONE, plus, product, type Formula } from "../domain/formula.js";
import type { Measure } from "../domain/observed.js";
import type { State } from "../domain/state.js";
import { look } from "../exec/evaluate.js";
import type { Accesses } from "./accesses.js";
import { isUnset, type Extents } from "./extents.js";
import type { Relations } from "./relations.js";

const PLAIN_LITERAL = /^L?"((?:[^"\\]|\\[^x0-7u]){0,4000})"$/;
const FILLS = /^(__builtin_)?w?memset$/;

/** The size of what a call gives, by its row, or by its name where a project wraps `malloc` and `calloc`. */
export function allocatedBy({
  callee: { model, name, declaration, returns },
  args,
}: CallInstruction): Amount | undefined {
  if (model) return model.resultSize;
  if (declaration && returns.name !== "void") return undefined;
  if (/malloc$/i.test(name) && args.length === 1) return { size: 0 };
  return /calloc$/i.test(name) && args.length === 2 ? { size: 1, times: 0 } : undefined;
}

/** A wrapper whose body hands a size of its own to `read`, and returns what that gives. */
function countPassedOn({ callee: { bodies, signature } }: CallInstruction): FunctionModel["returnsLength"] {
  const [body, other] = bodies;
  if (!body || other || !/read|recv/.test(body.name) || !signature) return undefined;
  const [, variable, size] =
    /(?:\breturn|(\w+)\s*=)\s*(?:p?read|recv)\s*\([^,()]+,\s*\w+,\s*(\w+)\s*[,)]/.exec(codeOf(body)) ?? [];
  const isReturned = variable === undefined || new RegExp(`\\breturn\\s*\\(?${variable}\\)?;\\s*}$`).test(codeOf(body));
  const argument = signature.parameters.findIndex(({ name }) => name === size);
  const isKept = codeOf(body).split(new RegExp(`\\b${size}\\b`)).length === 3;
  return argument >= 0 && isReturned && isKept ? { kind: "count-or-error", argument } : undefined;
}

export class LibraryCalls {
  constructor(
    private readonly relations: Relations,
    private readonly extents: Extents,
    private readonly accesses: Accesses,
  ) {}

  /** Checks what the call touches. What it returns is to be run on each path after the call. */
  enter(state: State, call: CallInstruction): ((path: State) => void) | undefined {
    const { model } = call.callee;
    const texts = (model?.writes ?? []).map((row) => this.touch(state, call, row, true));
    for (const row of model?.reads ?? []) if (!row.isLimit) this.touch(state, call, row, false);
    for (const argument of model?.dereferences ?? []) this.touchStart(state, call, argument);
    const [initializer] = call.form === "construct" && call.receiver?.type.isArray ? call.args : [];
    const initial = initializer && this.lengthOf(state, initializer);
    if (initial && call.receiver) {
      const array = look(state, call.receiver.value);
      return (path) => this.extents.measure(path, array, "text", initial);
    }
    const allocated = allocatedBy(call);
    const bytes = allocated && this.amountOf(state, call, allocated);
    const { kind, argument = 0 } = model?.returnsLength ?? countPassedOn(call) ?? {};
    const given = kind && call.args[argument];
    const value = given && look(state, given.value);
    const known = given && kind === "string" ? this.lengthOf(state, given) : undefined;
    this.forgetWritten(state, call);
    for (const text of texts) text?.();
    if (!call.result || (!bytes && !value)) return undefined;
    return (path) => {
      const result = path.peek(look(path, call.result as NonNullable<typeof call.result>));
      if (result.kind === "constant") return;
      if (bytes) {
        this.extents.forget(path, ({ pointer }) => pointer.root === result);
        const storage = { name: spell(call.source), span: call.source.span, kind: "block", isGuessed: !model } as const;
        this.extents.allocate(path, result, bytes, storage);
      } else if (known) this.relations.define(result, known);
      else if (value && kind === "string") this.extents.measure(path, value, "text", this.relations.formulaOf(result));
      else if (value && kind !== "wanted") this.relations.noteLimit(result, value, call.source);
    };
  }

  private lengthOf(state: State, { value }: Argument): Formula | undefined {
    const pointer = look(state, value);
    if (pointer.kind !== "literal") return this.extents.measured(state, pointer, "text");
    // Of literals that are joined, this is only the first. Too short a length loses faults, and invents none.
    const text = PLAIN_LITERAL.exec(pointer.name)?.[1];
    return text === undefined || /[^ -~]/.test(text) ? undefined : constant(text.replace(/\\./g, "_").length);
  }

  private numberAt(state: State, { args }: CallInstruction, position: number | undefined): Formula | undefined {
    const argument = position === undefined ? undefined : args[position];
    return argument && this.relations.formulaOf(look(state, argument.value));
  }

  /** In the row's own units, which are bytes unless it is wide. */
  private countOf(state: State, call: CallInstruction, { size, times, string }: Amount): Formula | undefined {
    const count = this.numberAt(state, call, size);
    const source = string === undefined ? undefined : call.args[string];
    if (!source) return count && product(count, this.numberAt(state, call, times) ?? ONE);
    const length = this.lengthOf(state, source);
    const isCut = count && (!length || this.relations.leastOf(state, minus(length, count)) >= 0);
    const copied = isCut
      ? count
      : !count || (length && this.relations.leastOf(state, minus(count, length)) >= 0)
        ? length
        : undefined;
    return copied && plus(copied, ONE);
  }

  private amountOf(state: State, call: CallInstruction, amount: Amount): Formula | undefined {
    const count = this.countOf(state, call, amount);
    return count && product(count, this.unitOf(state, amount));
  }

  private unitOf(state: State, { isWide }: Amount): Formula {
    return isWide ? this.extents.symbol(state, WIDE_CHARACTER_SIZE) : ONE;
  }

  /** A string that is only read must at least start inside its storage. */
  private touchStart(state: State, { args, callee: { model }, source }: CallInstruction, position: number): void {
    const argument = args[position];
    if (!argument || model?.writes?.some((row) => row.argument === position)) return;
    const stride = this.extents.sizeOf(state, pointee(argument.type));
    const place = stride && this.extents.positionOf(state, look(state, argument.value), stride);
    if (!place || isZero(place.offset)) return;
    const tally = this.accesses.visit(state, { source: argument.source, call: source, isWrite: false }, undefined);
    if (this.relations.ceilingOf(state, place.offset).most < 0)
      this.accesses.check(state, tally, place, constant(0), stride, stride);
  }

  /** What it returns notes the string that a write leaves behind. */
  private touch(state: State, call: CallInstruction, row: Row, isWrite: boolean): (() => void) | undefined {
    const { extents, accesses } = this;
    const argument = call.args[row.argument];
    const count = this.countOf(state, call, row);
    const pointer = argument && look(state, argument.value);
    if (!argument || !pointer || isUnset(pointer)) return undefined;
    const already = row.appends ? extents.measured(state, pointer, "text") : constant(0);
    const amount = call.args[row.size ?? row.string ?? 0]?.source;
    const access = { source: argument.source, call: call.source, amount, isWrite, isLimit: row.isLimit };
    const tally = accesses.visit(state, access, count);
    if (!count) return void (tally.fits = false);
    const unit = this.unitOf(state, row);
    const position = extents.positionOf(state, pointer, extents.sizeOf(state, pointee(argument.type)));
    const from = product(already ?? constant(0), unit);
    accesses.check(state, tally, position?.extent.isNested ? undefined : position, from, product(count, unit), unit);
    if (!isWrite) return undefined;
    if (row.string !== undefined && row.size === undefined && already)
      return () => extents.measure(state, pointer, "text", minus(plus(already, count), ONE));
    const filler = FILLS.test(call.callee.model?.name ?? "") ? call.args[1]?.value : undefined;
    const isFilled =
      filler?.kind === "constant" ? filler.value !== 0 : /^L'[^\\]'$/.test(textOf((call.args[1] ?? call).source.span));
    return filler && isFilled ? () => extents.measure(state, pointer, "filling", count) : undefined;
  }

  /** A string may have another length after any call that is not known only to read it. */
  private forgetWritten(state: State, { callee: { model }, args, receiver }: CallInstruction): void {
    if (!state.observed.measures.some(({ of }) => of === "text" || of === "filling")) return;
    const isRead = ({ type }: Argument, position: number): boolean =>
      model?.writes
        ? !model.writes.some(({ argument }) => argument === position)
        : type.isConst || model?.returnsLength !== undefined || model?.resultSize !== undefined;
    const roots = [...args.filter((one, at) => !isRead(one, at)), ...(receiver ? [receiver] : [])].map(
      ({ value }) => look(state, value).root,
    );
    // A buffer that this function filled may have got out through any pointer to it.
    const isLost = ({ pointer, length }: Measure): boolean =>
      (!isSelfContained(model) && length.terms.length === 0) || roots.some((root) => pointer.isUnder(root));
    this.extents.forget(state, (one) => (one.of === "text" || one.of === "filling") && isLost(one));
  }
}

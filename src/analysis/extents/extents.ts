/** How much memory lies behind a pointer, and how long the string there is. */
import { memoize } from "../../base/core/memoize.js";
import type { Span } from "../../base/core/source.js";
import type { FunctionIR, Operand } from "../../frontend/ir/ir.js";
import { elementSizeOf } from "../../frontend/sema/sizes.js";
import type { Type } from "../../frontend/sema/type.js";
import { walk, withoutCasts } from "../../frontend/syntax/walk.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Measure } from "../domain/observed.js";
import { POSITIVE } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Value } from "../domain/value.js";
import { look } from "../exec/evaluate.js";
import { partsOf } from "../hazards/operands.js";
import { constant, isZero, minus, plus, product, type Formula } from "../domain/formula.js";
import type { Relations } from "./relations.js";

const MAX_MEASURES = 16;
/** A field this short, at the end of its struct, stands for whatever follows the struct. */
const MAX_FLEXIBLE_LENGTH = 8;

/** An array, a variable or a block, as a message names it. */
export interface Storage {
  name: string;
  /** Its declaration or allocation, where that is in the function. */
  span: Span | undefined;
  kind: "array" | "variable" | "block" | "container" | "parameter";
  /** The allocator, or the container's class, is known only by its name. */
  isGuessed?: boolean;
}

export interface Extent {
  storage: Storage;
  bytes: Formula;
  /** Undefined for a block, which has no type of its own. */
  element: Formula | undefined;
  /** It has more dimensions than `bytes` counts. */
  isNested: boolean;
}

/** Where a pointer points. */
export interface Position {
  extent: Extent;
  start: Value;
  /** In bytes. */
  offset: Formula;
}

/** Other than what a call gives, which has not been stepped yet. */
const castsPointers = memoize(({ body }: FunctionIR) => {
  let isCast = false;
  walk(body, (node) => {
    isCast ||=
      node.kind === "cast" && node.type.pointers > 0 && !/^(call|number|string|new)$/.test(withoutCasts(node).kind);
  });
  return isCast;
});

export class Extents {
  private readonly arrays = new Map<Value, Omit<Extent, "bytes"> & { length: Formula }>();
  private readonly blocks = new Map<Value, Storage>();

  constructor(
    private readonly ir: FunctionIR,
    private readonly relations: Relations,
  ) {}

  sizeOf(state: State, type: Type): Formula | undefined {
    const size = elementSizeOf(type);
    return typeof size === "string" ? this.symbol(state, size) : size === undefined ? undefined : constant(size);
  }

  symbol({ frame }: State, name: string): Formula {
    return this.relations.formulaOf(frame.values.make("symbol", name, POSITIVE));
  }

  /** Takes note of the arrays that `operand` names. */
  meet(state: State, operand: Operand): void {
    for (const part of partsOf(operand)) this.meet(state, part);
    const array = this.ir.layout.arrays.get(operand);
    const element =
      array &&
      this.sizeOf(state, array.type.isArray ? array.type : { ...array.type, pointers: array.type.pointers - 1 });
    if (!array) return;
    const { type, source } = array;
    const length = this.relations.formulaOf(look(state, array.length));
    const variable = operand.kind === "variable" ? operand.variable : undefined;
    const address = type.isArray ? look(state, operand) : variable && state.peek(look(state, operand));
    if (!address || (!type.isArray && address.kind !== "parameter") || isFlexible(operand, length)) return;
    const isNew = source.kind === "new";
    const storage: Storage = {
      name: spell(source),
      span: isNew ? source.span : type.isArray ? variable?.span : undefined,
      kind: isNew ? "block" : "array",
    };
    const isNested = (type.lengths?.tokens.length ?? 1) > 1;
    if (!isNew) this.arrays.set(address, { storage, length, element, isNested });
    else if (element) this.allocate(state, address, product(length, element), storage);
  }

  allocate(state: State, pointer: Value, bytes: Formula, storage: Storage): void {
    this.blocks.set(pointer, storage);
    this.measure(state, pointer, "block", bytes);
  }

  /** `stride` is the size of what the pointer points to, in which its arithmetic counts. */
  positionOf(state: State, pointer: Value, stride: Formula | undefined, isIndexed = false): Position | undefined {
    let steps = constant(0);
    for (let start: Value | undefined = pointer; start; start = start.base) {
      const extent = this.extentAt(state, start, isIndexed ? stride : undefined);
      if (extent && isZero(steps)) return { extent, start, offset: steps };
      if (extent) {
        // A pointer that was cast on the way may have been stepped in other units.
        const isSameUnit =
          !castsPointers(this.ir) && (!extent.element || !stride || isZero(minus(stride, extent.element)));
        const unit = extent.element ?? stride;
        const isDirect =
          pointer.base === start &&
          extent.element &&
          stride &&
          isZero(minus(stride, extent.element)) &&
          extent.element.constant === 1;
        return unit && (isSameUnit || isDirect) && !extent.isNested
          ? { extent, start, offset: product(steps, unit) }
          : undefined;
      }
      const index = start.kind === "field" ? /^\[(-?\d+)\]$/.exec(start.name)?.[1] : undefined;
      const isStep = (start.kind === "offset" || start.kind === "element") && start.name !== "?";
      if (index !== undefined) steps = plus(steps, constant(Number(index)));
      else if (isStep && start.other) steps = plus(steps, this.relations.formulaOf(start.other));
      else return undefined;
    }
    return undefined;
  }

  measured(state: State, pointer: Value, of: Measure["of"]): Formula | undefined {
    return state.observed.measures.find((one) => one.pointer === pointer && one.of === of)?.length;
  }

  measure(state: State, pointer: Value, of: Measure["of"], length: Formula): void {
    const others = state.observed.measures.filter((one) => one.pointer !== pointer || one.of !== of);
    state.observed = { ...state.observed, measures: [...others.slice(1 - MAX_MEASURES), { pointer, of, length }] };
  }

  forget(state: State, isLost: (measure: Measure) => boolean): void {
    const { measures } = state.observed;
    if (measures.some(isLost)) state.observed = { ...state.observed, measures: measures.filter((one) => !isLost(one)) };
  }

  private extentAt(state: State, start: Value, stride: Formula | undefined): Extent | undefined {
    const known = this.arrays.get(start);
    // The elements of a template's array are whatever it is indexed as.
    const element = known?.element ?? (castsPointers(this.ir) ? undefined : stride);
    if (known) return element && { ...known, element, bytes: product(known.length, element) };
    const bytes = this.measured(state, start, "block");
    const storage = bytes && this.blocks.get(start);
    if (bytes && storage) return { storage, bytes, element: undefined, isNested: false };
    const { variable } = start;
    const isNumber =
      variable &&
      variable.role !== "temporary" &&
      variable.type.builtin &&
      !variable.type.isArray &&
      !variable.type.reference;
    const size = isNumber ? this.sizeOf(state, variable.type) : undefined;
    return (
      variable &&
      size && {
        storage: { name: variable.name, span: variable.span, kind: "variable" },
        bytes: size,
        element: size,
        isNested: false,
      }
    );
  }
}

function isFlexible(operand: Operand, { terms, constant: length }: Formula): boolean {
  if (terms.length > 0 || operand.kind === "load") return false;
  if (operand.kind !== "field")
    return length <= 1 && (operand.kind !== "variable" || operand.variable.role === "parameter");
  const isLast = operand.record?.isUnion !== false || operand.record.fields.at(-1)?.name === operand.name;
  return length <= 1 || (isLast && length <= MAX_FLEXIBLE_LENGTH && operand.base.kind !== "variable");
}

/** A path on which the pointer is null or unset says nothing of how far it reaches on the others. */
export function isUnset({ kind, base }: Value): boolean {
  return (
    kind === "constant" || (kind === "content" && base?.variable?.role === "local" && !base.variable.isAddressTaken)
  );
}

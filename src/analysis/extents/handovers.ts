/** The buffers of a known size that a function hands to callees with a body. */
import type { CallInstruction, FunctionIR } from "../../frontend/ir/ir.js";
import { pointee } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { constant, product, quotient, type Formula } from "../domain/formula.js";
import type { State } from "../domain/state.js";
import { look } from "../exec/evaluate.js";
import type { Extents, Storage } from "./extents.js";

/** What a callee is told of one parameter. It is plain data, and the key of a query. */
export interface SupposedBuffer {
  position: number;
  /** In elements of the parameter's type. */
  length: number;
  offset: number;
  /** The length of the string in it. */
  text: number | undefined;
  /** The arguments that are numbers. */
  numbers: (number | undefined)[];
}

export interface Handover {
  call: CallInstruction;
  storage: Storage;
  /** Undefined where paths differ in it. */
  buffer: SupposedBuffer | undefined;
}

function numberOf(formula: Formula | undefined): number | undefined {
  return formula?.terms.length === 0 ? Math.floor(formula.constant) : undefined;
}

export class Handovers {
  readonly all = new Map<Expression, Handover>();

  constructor(private readonly extents: Extents) {}

  note(state: State, call: CallInstruction): void {
    const { extents } = this;
    const { callee, args } = call;
    if (callee.bodies.length !== 1 || call.form !== "function") return;
    for (const [position, { value, type, source }] of args.entries()) {
      if (type.pointers + Number(type.isArray) !== 1 || value.kind === "literal" || source.kind === "cast") continue;
      const pointer = look(state, value);
      const stride = extents.sizeOf(state, pointee(type));
      const place = stride && extents.positionOf(state, pointer, stride);
      const known = this.all.get(source);
      if (!stride || !place || place.extent.isNested || place.extent.storage.kind === "variable") {
        if (known && pointer.kind !== "constant") known.buffer = undefined;
        continue;
      }
      const [length, offset] = [place.extent.bytes, place.offset].map((bytes) => numberOf(quotient(bytes, stride)));
      const numbers = args
        .map((one) => (one.type.pointers > 0 ? undefined : look(state, one.value)))
        .map((one) => (one?.kind === "constant" ? one.range.min : undefined));
      const text = numberOf(extents.measured(state, pointer, "text"));
      // A callee that is told the buffer's own size keeps to it, and is not worth reading.
      const isTold = numbers.some((number) => number !== undefined && (number === length || number + 1 === length));
      const isPlain =
        length !== undefined &&
        offset !== undefined &&
        !isTold &&
        callee.signature?.parameters[position]?.type.name !== "void";
      const buffer = isPlain ? { position, length, offset, text, numbers } : undefined;
      if (!known) this.all.set(source, { call, storage: place.extent.storage, buffer });
      else if (JSON.stringify(known.buffer) !== JSON.stringify(buffer)) known.buffer = undefined;
    }
  }

  /** Puts the callee's entry in the state that the caller leaves. */
  suppose(
    state: State,
    { parameters, hasReceiver }: FunctionIR,
    { position, length, offset, text, numbers }: SupposedBuffer,
  ): void {
    const { extents } = this;
    const { frame, cells } = state;
    const own = parameters.slice(Number(hasReceiver));
    own.forEach((variable, at) => {
      const number = numbers[at];
      if (number !== undefined && !variable.type.reference)
        cells.set(frame.addressOf(variable), frame.values.constant(number));
    });
    const variable = own[position];
    const stride =
      variable?.type.pointers === 1 && !variable.type.reference
        ? extents.sizeOf(state, pointee(variable.type))
        : undefined;
    if (!variable || !stride) return;
    const start = state.peek(frame.addressOf(variable));
    const pointer = offset === 0 ? start : start.derive("offset", "", frame.values.constant(offset));
    cells.set(frame.addressOf(variable), pointer);
    extents.allocate(state, start, product(constant(length), stride), {
      name: variable.name,
      span: undefined,
      kind: "parameter",
    });
    if (text !== undefined) extents.measure(state, pointer, "text", constant(text));
  }
}

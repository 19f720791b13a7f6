/** Sizes that do not fit their use, whatever path leads there. */
import type { Basis } from "../../base/core/basis.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, instructionsOf, type Argument, type CallInstruction, type FunctionIR } from "../../frontend/ir/ir.js";
import type { Program } from "../../frontend/sema/program.js";
import { elementSizeOf, POINTER_SIZE } from "../../frontend/sema/sizes.js";
import { pointee, type Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { codeIn, codeOf } from "../../frontend/syntax/code.js";
import { measuredBy } from "../../frontend/syntax/measured.js";
import { calleeName, spell, withoutCasts } from "../../frontend/syntax/walk.js";
import { branchesOf, touchesOf } from "../hazards/operands.js";
import { patternOf } from "../hazards/text.js";
import type { Observation } from "../hazards/verdict.js";
import { allocatedBy } from "./library-calls.js";

const WORD_BYTES = 8;
const MAX_RECORD_DEPTH = 3;
const MAX_LOOK_BACK = 450;

export interface Misfit {
  /**
   * "pointer-size": a call is told the size of a pointer, for what it points to. "holder-size": that of a struct, for an array in it. "allocation": a block is sized for a
   * smaller type than its pointer's. "source-limit": a copy is limited by its source. "wider": a variable's address is
   * passed as that of a wider one. "end": what `end()` gives is read.
   */
  what: "pointer-size" | "holder-size" | "allocation" | "source-limit" | "wider" | "end";
  at: Expression;
  /** The pointer or the buffer. */
  subject: Expression;
  /** The `sizeof` or the limit. */
  size?: Expression;
  basis: Basis;
}

export function misfitsOf({ analyzer: { program }, ir, hazards }: Observation): Misfit[] {
  const steps = instructionsOf(ir);
  const isUnguarded = ({ source }: Argument): boolean =>
    hazards.tallies.some(
      ({ access, unbounded, storage }) => access.source === source && unbounded && storage?.kind === "array",
    );

  const mayReadEnd = ir.isCpp && /\bc?end\b/.test(codeOf(ir.definition));
  const ends = (mayReadEnd ? [...steps, ...branchesOf(ir)] : [])
    .flatMap(touchesOf)
    .flatMap(({ source }) => readsEnd(ir, source));
  const sizes = steps.flatMap((step, at): Misfit[] => {
    if (step.kind !== "call") return [];
    const next = steps[at + 1];
    const target =
      next?.kind === "assign" && next.value.kind === "load" && next.value.address === step.result ? next : undefined;
    const type =
      target?.target.kind === "variable"
        ? target.target.variable.type
        : target?.target.kind === "field" && target.target.record
          ? program.types.field(program.types.typeOfClass(target.target.record), target.target.name)?.type
          : undefined;
    return [
      ...(type && target?.source ? smallAllocation(program, ir, step, target.source, type) : []),
      ...wrongLengths(ir, step, isUnguarded),
      ...step.args.flatMap((argument) => widerAddress(step, argument)),
    ];
  });
  return [...ends, ...sizes];
}

function readsEnd(ir: FunctionIR, source: Expression): Misfit[] {
  const inner =
    source.kind === "unary" && source.operator === "*"
      ? source.operand
      : source.kind === "member" && source.isArrow
        ? source.object
        : undefined;
  const isEnd =
    inner?.kind === "call" &&
    inner.callee.kind === "member" &&
    inner.args.length === 0 &&
    /^c?end$/.test(inner.callee.name);
  if (!isEnd || inner.callee.kind !== "member") return [];
  // The `end()` of an interval is its upper bound, and that of a text buffer its terminator.
  const call = callsOf(ir).find((one) => one.source === inner);
  if (call?.callee.declaration) return [];
  const isStandard = call?.form === "standard";
  const name = patternOf(inner.callee.object);
  const isRange =
    isStandard || new RegExp(`(?<![\\w.]|->)${name}(\\.|->)(size|data|c?begin)\\(\\)`).test(codeOf(ir.definition));
  return isRange ? [{ what: "end", at: source, subject: inner, basis: "model" }] : [];
}

function factorsOf(size: Expression): Expression[] {
  const plain = withoutCasts(size);
  return plain.kind === "binary" && plain.operator === "*"
    ? [...factorsOf(plain.left), ...factorsOf(plain.right)]
    : [plain];
}

function smallAllocation(
  program: Program,
  { layout }: FunctionIR,
  call: CallInstruction,
  subject: Expression,
  type: Type,
): Misfit[] {
  const { size, times } = allocatedBy(call) ?? {};
  const factors = [size, times].flatMap((position) =>
    position === undefined ? [] : factorsOf(call.args[position]?.source ?? call.source),
  );
  const [measure, other] = factors.filter((factor) => layout.measured.has(factor));
  const measured = measure && layout.measured.get(measure);
  if (!measure || other || !measured || measured.isArray || type.pointers === 0 || type.isArray) return [];
  const wanted = pointee(type);
  const [given, needed] = [measured, wanted].map((one) => bytesOf(program, one, 0));
  // `n * sizeof(char)` counts bytes, and so may a count of words.
  const isCounting = factors.length > 1 && measured.pointers === 0 && !measured.record;
  // Variants that start alike may be allocated by their common head.
  const [head, own] = [measured, wanted].map(({ record, pointers }) =>
    pointers === 0 ? record?.fields[0]?.name : undefined,
  );
  if (head !== undefined && head === own) return [];
  const isOwnPointer =
    measured.pointers === wanted.pointers + 1 && measured.name === wanted.name && wanted.pointers === 0;
  const isSmaller = given && needed ? needed.least > given.most : isOwnPointer && wanted.record !== undefined;
  const mayCountParts =
    given?.most === 1 ||
    wanted.record !== undefined ||
    factors.length > 2 ||
    factors.some(({ kind }) => kind === "number");
  const isWrong = isSmaller ? !isCounting || !mayCountParts : isOwnPointer && (needed?.least ?? 0) >= WORD_BYTES;
  return isWrong
    ? [{ what: "allocation", at: call.source, subject, size: measure, basis: call.callee.model ? "model" : "name" }]
    : [];
}

/** The size of a type on a 64-bit platform, with no padding and with the most. */
function bytesOf(program: Program, type: Type, depth: number): { least: number; most: number } | undefined {
  const size = elementSizeOf(type);
  const [length, second] = type.isArray
    ? (type.lengths?.tokens ?? []).map((tokens) => Number(tokens.join(" ") || NaN))
    : [1];
  if (length === undefined || Number.isNaN(length) || second !== undefined) return undefined;
  const own = size === POINTER_SIZE ? WORD_BYTES : size;
  if (typeof own === "number") return { least: own * length, most: own * length };
  const { record } = type;
  if (
    !record ||
    record.isUnion ||
    record.usesMacros ||
    depth >= MAX_RECORD_DEPTH ||
    /\bunion\b|:|#/.test(codeOf(record.definition))
  )
    return undefined;
  const total = { least: 0, most: 0 };
  for (const { name } of record.fields) {
    const field = program.types.field(type, name);
    const part = field && !field.isStatic ? bytesOf(program, field.type, depth + 1) : undefined;
    if (!part) return undefined;
    total.least += part.least * length;
    total.most += Math.ceil(part.most / WORD_BYTES) * WORD_BYTES * length;
  }
  return total.least > 0 ? total : undefined;
}

function wrongLengths(
  { layout, definition }: FunctionIR,
  call: CallInstruction,
  isUnguarded: (argument: Argument) => boolean,
): Misfit[] {
  const { model } = call.callee;
  return [...(model?.writes ?? []), ...(model?.reads ?? [])].flatMap((row): Misfit[] => {
    const buffer = call.args[row.argument];
    const size = row.size === undefined ? undefined : call.args[row.size]?.source;
    if (!buffer || !size) return [];
    const subject = withoutCasts(buffer.source);
    const misfit = { at: call.source, subject, size, basis: "model" } as const;
    const type = layout.measured.get(withoutCasts(size));
    const measured = measuredBy(spell(size))
      ?.join("")
      .replace(/^\((.*)\)$/, "$1");
    const isOwn = measured === spell(subject);
    const holder =
      subject.kind === "member" && buffer.type.isArray
        ? `${subject.isArrow ? "*" : ""}${spell(subject.object)}`
        : undefined;
    const isAlone = !type?.record || type.record.isUnion || type.record.fields.length < 2;
    // From its first field on, the whole struct may be meant, unless what is copied is text.
    const isFirst = subject.kind === "member" && type?.record?.fields[0]?.name === subject.name;
    const isText = call.args.some(({ value }) => value.kind === "literal") || /^(str|wcs)/.test(model?.name ?? "");
    if (measured && measured === holder && !isAlone && (!isFirst || isText))
      return [{ ...misfit, what: "holder-size" }];
    // With the address of a pointer on its other side, it copies a pointer.
    const copiesPointer = call.args.some((other) => other !== buffer && other.type.pointers > 1);
    if (type && isOwn && !copiesPointer && type.pointers === 1 && !type.isArray && !size.span.macro)
      return [{ ...misfit, what: "pointer-size" }];
    const source = /^(str|wcs)n(cpy|cat)$/.test(model?.name ?? "") ? call.args[1]?.source : undefined;
    const length = withoutCasts(size.kind === "binary" && size.operator === "+" ? size.left : size);
    const isOfSource =
      source &&
      length.kind === "call" &&
      /^(str|wcs)len$/.test(calleeName(length.callee)) &&
      length.args.map(spell).join() === spell(source);
    return isOfSource &&
      withoutCasts(source).kind !== "string" &&
      !source.span.macro &&
      isUnguarded(buffer) &&
      !isExamined(definition, source, call)
      ? [{ ...misfit, what: "source-limit" }]
      : [];
  });
}

/** Whether the text goes to a comparison first, which may admit only a few words. */
function isExamined(definition: Definition, text: Expression, { source: { span } }: CallInstruction): boolean {
  const before = codeIn(definition, { start: 0, end: span.start }).slice(-MAX_LOOK_BACK);
  return new RegExp(`cmp\\s*\\([^;]*\\b${patternOf(text)}\\s*[,)]`).test(before);
}

function widerAddress({ callee, source: at }: CallInstruction, { value, type, source }: Argument): Misfit[] {
  if (source.kind !== "cast" || source.span.macro || value.kind !== "variable" || type.pointers !== 1 || callee.model)
    return [];
  const own = value.variable.type;
  const [has, needs] = [own, pointee(type)].map((one) =>
    one.builtin && (one.pointers > 0 || !/^(unsigned )?long$/.test(one.builtin)) ? elementSizeOf(one) : undefined,
  );
  const isWider =
    typeof has === "number" &&
    !own.isArray &&
    !own.reference &&
    has < (needs === POINTER_SIZE ? WORD_BYTES : Number(needs));
  return isWider ? [{ what: "wider", at, subject: source, basis: "model" }] : [];
}

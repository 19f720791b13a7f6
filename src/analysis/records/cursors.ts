/** A field that points into another field's container or buffer, and stays as it is when that is emptied or replaced. */
import type { Span } from "../../base/core/source.js";
import {
  blocksOf,
  callsOf,
  instructionsOf,
  type Argument,
  type CallInstruction,
  type FunctionIR,
  type Instruction,
  type Operand,
} from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { categoryOf, isContainer, isSmartPointer } from "../../frontend/sema/type.js";
import type { Pass } from "../analyze.js";
import { flowsIn } from "../contracts/field-flow.js";
import { variableIn } from "../contracts/release-hints.js";
import type { Evidence } from "../domain/events.js";
import type { Pair } from "./pair.js";
import { fieldsOf, ownRecord, typeOfField, usersNear } from "./places.js";
import { names } from "./reach.js";
import { bodiesOf, MAX_USERS, mayBeReset, trustingUse } from "./shortcuts.js";

interface Emptying {
  record: ClassInfo;
  name: string;
  span: Span;
  /** Its elements are `unique_ptr`s, whose objects go with them. */
  isOwning: boolean;
}

export function cursorsLeftBehind(pass: Pass): Pair[] {
  const { analyzer, program, ir } = pass;
  const { definition } = ir;
  if (definition.name.startsWith("~") || definition.name === definition.owner) return [];
  return emptyingsIn(pass).flatMap((emptying) => {
    const { record, name, span } = emptying;
    if (isMovedAway(ir, emptying)) return [];
    return record.fields.flatMap(({ name: cursor }): Pair[] => {
      const type = typeOfField(program, { name: cursor, record });
      if (!type || !["pointer", "iterator"].includes(categoryOf(type)) || names(analyzer, definition, cursor))
        return [];
      const users = usersNear(program, { name: cursor, record }, definition);
      const loan =
        users.length <= MAX_USERS
          ? bodiesOf(
              analyzer,
              users.filter((user) => mentions(user, name)),
            ).flatMap((body) => loansIn(body, emptying, cursor))[0]
          : undefined;
      const use =
        loan && bodiesOf(analyzer, users).flatMap((body) => trustingUse(body, { name: cursor, record }, ir))[0];
      if (!loan || !use || mayBeReset(pass, { name: cursor, record })) return [];
      const steps = [loan, { span, note: `\`${name}\` gives up what it held, and \`${cursor}\` stays as it is` }, use];
      return [{ at: span, subject: cursor, other: name, steps }];
    });
  });
}

/** After `old_ = std::move(items_)` or a swap, the elements live on elsewhere. */
function isMovedAway(ir: FunctionIR, { name, span }: Emptying): boolean {
  const isIt = (given: Argument | undefined): boolean => given?.value.kind === "field" && given.value.name === name;
  return callsOf(ir).some(
    ({ args, receiver, callee, source }) =>
      source.span.start < span.start &&
      (args.some(isIt) || (isIt(receiver) && METHOD_ROLES.get(callee.name) === "swap")),
  );
}

/**
 * An element that the function picks for itself, or vets by the object's other state, may be one that the cursor is never
 * on. One that it moves out first lives on.
 */
function erasesOnRequest(ir: FunctionIR): boolean {
  const record = ownRecord(ir);
  const isVetted = blocksOf(ir).some(
    ({ terminator: test }) =>
      test.kind === "branch" && fieldsOf(test.condition).some((field) => field.record === record),
  );
  const isMovedOut = callsOf(ir).some(
    ({ callee, args }) =>
      callee.name === "release" || args.some(({ isMoved, type }) => isMoved && isSmartPointer(type)),
  );
  return ir.parameters.length > 1 && !isVetted && !isMovedOut;
}

/** A parameter's container that is cleared, assigned or erased from, or its buffer that is released and replaced. */
function emptyingsIn({ ir, releases, fieldStores }: Pass): Emptying[] {
  const fieldOf = (address: Operand | undefined, span: Span, isOwning = false): Emptying[] =>
    address?.kind === "field" &&
    address.record &&
    address.base.kind === "load" &&
    variableIn(address.base)?.role === "parameter"
      ? [{ record: address.record, name: address.name, span, isOwning }]
      : [];
  const destroys = ({ callee: { name }, args, receiver }: CallInstruction): boolean => {
    if (receiver?.type.args.some((element) => categoryOf(element) === "shared")) return false;
    return METHOD_ROLES.get(name) === "refill" || (name === "erase" && args.length === 1 && erasesOnRequest(ir));
  };
  return instructionsOf(ir).flatMap((step) => {
    if (
      step.kind === "call" &&
      step.receiver &&
      isContainer(step.receiver.type) &&
      categoryOf(step.receiver.type) !== "string"
    )
      return destroys(step)
        ? fieldOf(
            step.receiver.value,
            step.source.span,
            step.receiver.type.args.some((one) => categoryOf(one) === "unique"),
          )
        : [];
    if (step.kind !== "assign" || step.target.kind !== "field" || !fieldStores.some(({ span }) => span === step.span))
      return [];
    const { name } = step.target;
    const release = releases.find(
      ({ value, release: { part } }) => !part && value.isInput && value.base?.name === name,
    )?.release;
    return release ? fieldOf(step.target, release.source.span) : [];
  });
}

/** As in `last_ = items_.begin()`, `last_ = &items_[i]` and `s->pos = s->buf + n`. */
function loansIn(ir: FunctionIR, { record, name, isOwning }: Emptying, cursor: string): Evidence[] {
  const steps = instructionsOf(ir);
  const ends = callsOf(ir).filter(({ callee }) => /^c?end$/.test(callee.name));
  const flowsOf = flowsIn(steps.filter((step) => step.kind !== "call" || !ends.includes(step)).map(throughOwner));
  return steps.flatMap((step) =>
    step.kind === "assign" &&
    step.target.kind === "field" &&
    step.target.name === cursor &&
    step.target.record === record &&
    flowsOf(step.value).some(
      ({ field, level }) =>
        field.name === name && field.record === record && level !== "address" && (level === "value" || isOwning),
    )
      ? [{ span: step.span, note: `\`${cursor}\` points into \`${name}\`` }]
      : [],
  );
}

/** What a smart pointer's `get` gives lives as long as the element that it is asked of. */
function throughOwner(step: Instruction): Instruction {
  if (
    step.kind !== "call" ||
    step.callee.name !== "get" ||
    !step.result ||
    !step.receiver ||
    !isSmartPointer(step.receiver.type)
  )
    return step;
  return { kind: "assign", target: step.result, value: step.receiver.value, span: step.source.span, source: undefined };
}

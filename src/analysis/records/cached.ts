/** An object that is taken out of its list and released, while a field that remembers one member of the list may still name it. */
import { uniqueBy } from "../../base/core/collections.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import {
  blocksOf,
  instructionsOf,
  operandsOf,
  type FunctionIR,
  type Instruction,
  type Operand,
} from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import type { Type } from "../../frontend/sema/type.js";
import type { Pass } from "../analyze.js";
import type { Field } from "../contracts/field-flow.js";
import type { Evidence } from "../domain/events.js";
import { linkFields, rootOf } from "./links.js";
import type { Pair } from "./pair.js";
import { fieldsIn, fieldsOf, placeOf, sameField, usersNear } from "./places.js";
import { mayReach, names, soundsFinal } from "./reach.js";
import { bodiesOf, MAX_USERS, mayBeReset, trustingUse } from "./shortcuts.js";

type Slot = Field & { type: Type };

export function releasedWhileCached(pass: Pass): Pair[] {
  const { analyzer, program, ir } = pass;
  const { definition } = ir;
  // A node that the function picks for itself, such as the oldest, may be one that is never remembered.
  const isChosen =
    ir.parameters.length > Number(ir.hasReceiver || ir.parameters[0]?.type.record !== undefined) ||
    blocksOf(ir).some(({ turnOf }) => turnOf);
  if (!isChosen || ir.isLambda || definition.name.startsWith("~")) return [];
  return nodesReleased(pass).flatMap(({ node, span }) => {
    const slots = isVetted(pass, node) ? [] : slotsInReach(pass, node);
    const used = fieldsIn(ir);
    const lists = slots.filter((slot) => used.some((field) => sameField(field, slot)) && isList(pass, slot.type, node));
    const caches =
      lists.length > 0
        ? slots.filter(
            ({ type, name }) =>
              type.record === node && type.pointers === 1 && !type.isArray && !names(analyzer, definition, name),
          )
        : [];
    return caches.flatMap((cache): Pair[] => {
      const users = usersNear(program, cache, definition);
      // A field that somebody releases has an object of its own.
      const isOwner =
        users.length > MAX_USERS || users.some((user) => analyzer.footprints.frees(user).replaced.has(cache.name));
      const bodies =
        isOwner || (!cache.record && soundsFinal(definition, true) && ir.parameters.length === 0)
          ? []
          : bodiesOf(analyzer, users);
      const list = lists.find((one) => one.record === cache.record);
      const [loan] = list ? bodies.flatMap((body) => remembering(pass, body, cache, list)) : [];
      const [use] = loan ? bodies.flatMap((body) => trustingUse(body, cache, ir)) : [];
      if (!list || !loan || !use || mayBeReset(pass, cache)) return [];
      const step = { span, note: `A member of \`${list.name}\` is released, and \`${cache.name}\` stays as it is` };
      return [{ at: span, subject: cache.name, other: list.name, steps: [loan, step, use] }];
    });
  });
}

/** The structs that the function releases and has not made. None if it ends one of its arguments' holders too. */
function nodesReleased({ ir, releases }: Pass): { node: ClassInfo; span: Span }[] {
  const whole = releases.filter(
    ({ release, acquisition }) =>
      !acquisition && !release.part && !release.releaser.isCounted && !release.releaser.isDoubtful,
  );
  const all = instructionsOf(ir).flatMap((step) => {
    const given = step.kind === "delete" ? [step.pointer] : step.kind === "call" ? step.args : [];
    return given.flatMap(({ type, source }) => {
      const event = type.pointers === 1 ? whole.find(({ release }) => release.pointer === source) : undefined;
      return event && type.record ? [{ node: type.record, span: event.release.source.span }] : [];
    });
  });
  const isHolder =
    ir.parameters.length > 0 &&
    all.some(({ node }) => node === ir.parameters[0]?.type.record) &&
    all.some(({ node }) => node !== all[0]?.node);
  return isHolder ? [] : uniqueBy(all, ({ node }) => node);
}

/** The fields of the function's arguments, and the globals of its file that name the node's type. */
function slotsInReach({ program: { types }, ir }: Pass, node: ClassInfo): Slot[] {
  const records = new Set(ir.parameters.flatMap(({ type: { record } }) => (record && record !== node ? [record] : [])));
  const fields = [...records].flatMap((record) =>
    record.fields.flatMap(({ name }) => {
      const type = types.field(types.typeOfClass(record), name)?.type;
      return type ? [{ name, record, type }] : [];
    }),
  );
  const globals = ir.definition.file
    .definitions("variable")
    .filter((global) => global.parent?.kind !== "class" && mentions(global, node.name))
    .map((global) => ({
      name: global.name,
      isGlobal: true,
      type: types.resolve(types.declarationOf(global).type, types.contextOf(global)),
    }));
  return [...fields, ...globals];
}

function isList({ program }: Pass, type: Type, node: ClassInfo): boolean {
  if (type.record !== node) return type.args.some(({ record, pointers }) => record === node && pointers === 1);
  return type.pointers + Number(type.isArray) > 1 || linkFields(program, node).length > 0;
}

/** A store into the cache by a function that only searches the list. One that changes it may be moving the node out. */
function remembering({ analyzer, program }: Pass, ir: FunctionIR, cache: Slot, list: Field): Evidence[] {
  const store = instructionsOf(ir)
    .filter((step) => step.kind === "assign")
    .find(({ target, value }) => {
      const place = placeOf(target);
      return place && sameField(place, cache) && value.kind === "load";
    });
  const links = [list.name, ...(cache.type.record ? linkFields(program, cache.type.record) : [])];
  const isLink = (operand: Operand): boolean => fieldsOf(operand).some(({ name }) => links.includes(name));
  const isChange = (step: Instruction): boolean => {
    if (step.kind === "assign")
      return step.target.kind !== "variable" && (step.target.kind === "load" || isLink(step.target));
    if (step.kind !== "call") return false;
    if (step.form === "standard")
      return (
        operandsOf(step).some(isLink) &&
        ["grow", "refill", "erase", "pop", "swap"].includes(METHOD_ROLES.get(step.callee.name) ?? "")
      );
    return step.args.some(({ value }) => value.kind !== "load" && isLink(value));
  };
  const changesList = (body: Definition): boolean =>
    bodiesOf(analyzer, [body]).some((one) => instructionsOf(one).some(isChange));
  const isSearch =
    store &&
    mayReach(analyzer, [ir.definition], (body) => mentions(body, list.name)) &&
    !mayReach(analyzer, [ir.definition], (body) => links.some((name) => mentions(body, name)) && changesList(body));
  return isSearch ? [{ span: store.span, note: `\`${cache.name}\` remembers a member of \`${list.name}\`` }] : [];
}

/** A test of the node's own state, rather than of its key against an argument, may spare the one that is remembered. */
function isVetted({ program, ir }: Pass, node: ClassInfo): boolean {
  const own = linkFields(program, node);
  const isArgument = (operand: Operand): boolean =>
    rootOf(operand)?.role === "parameter" && fieldsOf(operand).length === 0;
  const hasArgument = (test: Operand): boolean =>
    test.kind === "not"
      ? hasArgument(test.operand)
      : test.kind === "binary"
        ? [test.left, test.right].some(hasArgument)
        : isArgument(test);
  return blocksOf(ir).some(
    ({ terminator: test }) =>
      test.kind === "branch" &&
      !hasArgument(test.condition) &&
      fieldsOf(test.condition).some(({ name, record }) => record === node && !own.includes(name)),
  );
}

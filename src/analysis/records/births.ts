/** Fields that hold an owner for the whole life of every object. */
import type { Definition } from "../../frontend/index/definition.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { codeOf } from "../../frontend/syntax/code.js";
import type { Analyzer } from "../analyzer.js";
import { contractOf, MAX_USERS } from "../contracts/contract-of.js";
import type { FieldUse } from "../contracts/field-uses.js";
import { demandAt, Level } from "../domain/demand.js";
import type { Evidence } from "../domain/events.js";

/** Where every new object gets an owner for the field, and not from `later`. */
export function birthOf(
  analyzer: Analyzer,
  record: ClassInfo,
  field: string,
  later?: Definition,
): Evidence | undefined {
  const contract = contractOf(analyzer, record);
  const makers = contract.usersOf(field)?.filter((user) => user !== later && isMaker(analyzer, record, user)) ?? [];
  const [member] = record.named(field);
  const [maker] = makers;
  if (!maker && member && /[={]\s*new\b/.test(codeOf(member)))
    return { span: member.nameSpan, note: `Every object gets its own \`${field}\`` };
  const constructors = record
    .methods(record.name)
    .filter((one) => !analyzer.program.frontEnd.signature(one).specifiers.has("delete"));
  if (!maker || makers.length < constructors.length) return undefined;
  if (!makers.every((one) => !(later && mentions(one, later.name)) && alwaysFills(analyzer, record, one, field)))
    return undefined;
  const span = contract.usesBy(maker, field)?.find(({ kind }) => kind === "fill")?.span;
  return span && { span, note: `\`${maker.name}\` gives every object its own \`${field}\`` };
}

/** Whether nothing but the finisher leaves the field empty, or does one of `others` with it. */
export function staysFilled(
  analyzer: Analyzer,
  record: ClassInfo,
  field: string,
  others: FieldUse["kind"][] = [],
): boolean {
  const contract = contractOf(analyzer, record);
  const keepsFilled = (user: Definition): boolean => {
    const kinds = contract.usesBy(user, field)?.flatMap(({ kind, isElement }) => (isElement ? [] : [kind]));
    if (!kinds || others.some((kind) => kinds.includes(kind))) return false;
    return kinds.includes("fill") || !(kinds.includes("release") || kinds.includes("write"));
  };
  const users = contract.usersOf(field);
  return (
    users !== undefined &&
    users.length <= MAX_USERS &&
    users.every((user) => user === contract.finisher(field) || keepsFilled(user))
  );
}

function isMaker({ program: { types, frontEnd }, footprints }: Analyzer, record: ClassInfo, user: Definition): boolean {
  if (user.kind !== "function" || user.name === record.name) return user.kind === "function";
  const returns = types.resolve(frontEnd.signature(user).returns, types.contextOf(user));
  return returns.record === record && returns.pointers === 1 && footprints.allocates(user);
}

function alwaysFills(analyzer: Analyzer, record: ClassInfo, maker: Definition, field: string): boolean {
  const cases = analyzer.summaryOf([maker], demandAt(0, Level.contents))?.cases ?? [];
  const address = analyzer.values.parameter(0).field(field);
  const made = maker.name === record.name ? cases : cases.filter(({ result }) => result.kind === "owner");
  return (
    made.length > 0 &&
    made.every(({ result, writes }) =>
      result.kind === "owner" ? result.parts.has(field) : writes.get(address)?.kind === "owner",
    )
  );
}

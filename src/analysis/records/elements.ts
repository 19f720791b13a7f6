/** Elements of a member container that a method releases and leaves in it, for the destructor to release again. */
import { uniqueBy } from "../../base/core/collections.js";
import { callsOf, instructionsOf } from "../../frontend/ir/ir.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import { METHOD_ROLES, type MethodRole } from "../../frontend/sema/standard-types.js";
import { isContainer } from "../../frontend/sema/type.js";
import type { Pass } from "../analyze.js";
import { contractOf } from "../contracts/contract-of.js";
import type { Field } from "../contracts/field-flow.js";
import { mayFree, usesIn } from "../contracts/field-uses.js";
import type { Pair } from "./pair.js";
import { fieldsOf, ownRecord, typeOfField } from "./places.js";
import { mayReach, names, takesRecord } from "./reach.js";

const MAX_CALLER_FILES = 8;
const READS: (MethodRole | undefined)[] = ["data", "iterator", "element", "measure"];

export function elementsLeftBehind({ analyzer, program, ir }: Pass): Pair[] {
  const { definition } = ir;
  const record = ownRecord(ir);
  if (!record || ir.isLambda || definition.name.startsWith("~")) return [];
  const holdsPointers = ({ name }: Field): boolean =>
    typeOfField(program, { name, record })?.args.some(({ pointers }) => pointers > 0) ?? false;
  if (!record.fields.some(({ name }) => mentions(definition, name) && holdsPointers({ name }))) return [];
  const releases = usesIn(
    analyzer,
    ir,
    (field, _, step) =>
      field.record === record && (step.kind === "delete" || (step.kind === "call" && mayFree(analyzer, step))),
  )
    .filter((use) => use.kind === "release")
    .filter(
      ({ isElement, release }) =>
        isElement && release.releaser.basis !== "name" && !release.releaser.isCounted && !release.releaser.isDoubtful,
    );
  return uniqueBy(releases, ({ field }) => field.name).flatMap(({ field, span }): Pair[] => {
    const { name } = field;
    const type = typeOfField(program, field);
    const again = type && isContainer(type) ? contractOf(analyzer, record).finalRelease(name, true) : undefined;
    const uses = again ? usesIn(analyzer, ir, (other) => other.name === name) : [];
    // A flag that is set beside the release may tell the destructor of it.
    const writesMember = instructionsOf(ir).some((step) => step.kind === "assign" && step.target.kind !== "variable");
    const isResized = callsOf(ir).some(
      ({ receiver, callee }) =>
        receiver && fieldsOf(receiver.value)[0]?.name === name && !READS.includes(METHOD_ROLES.get(callee.name)),
    );
    if (!again || isResized || writesMember || uses.some(({ kind }) => kind !== "release" && kind !== "lend"))
      return [];
    const { destructor } = contractOf(analyzer, record);
    const callers = callersOf(program, definition.name, MAX_CALLER_FILES).filter(({ owner }) => owner === record.name);
    const callees = callsOf(ir)
      .filter(takesRecord)
      .flatMap(({ callee }) => callee.bodies);
    const element = type?.args.at(-1)?.record;
    // An element may take itself out as it dies.
    const ending = (element && program.callees.destructorOf(element)?.bodies) ?? [];
    if (callers.some((caller) => caller === destructor || names(analyzer, caller, name))) return [];
    if (mayReach(analyzer, [...callees, ...ending], (body) => names(analyzer, body, name))) return [];
    const steps = [
      { span, note: `An element of \`${name}\` is released, and stays in it` },
      { span: again.span, note: "The destructor releases every element" },
    ];
    return [{ at: span, subject: name, other: destructor?.name ?? "", steps }];
  });
}

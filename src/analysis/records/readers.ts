/** The functions that trust a field: they release or read what it holds, and ask no more than whether it is null. */
import type { Definition } from "../../frontend/index/definition.js";
import type { FunctionIR } from "../../frontend/ir/ir.js";
import type { Analyzer } from "../analyzer.js";
import { contractOf } from "../contracts/contract-of.js";
import type { Field } from "../contracts/field-flow.js";
import { dependsOn } from "../domain/arithmetic.js";
import { demandOf, Level } from "../domain/demand.js";
import type { Evidence } from "../domain/events.js";
import { intersect, NONZERO } from "../domain/range.js";
import type { State } from "../domain/state.js";
import type { Condition } from "../domain/trail.js";
import type { Value } from "../domain/value.js";
import { mergeCases } from "../summary/merge-cases.js";
import type { Case } from "../summary/summary.js";
import { fieldAt, sameField, usersNear } from "./places.js";

/** Bodies that are summarised to find the reader of one field. */
const MAX_CANDIDATES = 5;
/** A field whose name more files use has its finisher looked for only beside the writer and the type. */
const MAX_FINISHER_FILES = 6;
const MAX_PARAMETERS = 4;

export interface Reader {
  definition: Definition;
  step: Evidence;
  releases: boolean;
  /** It is the destructor, or frees the holder too, so no object of the type ends without it. */
  endsHolder: boolean;
}

/** What the reader's values are on the writer's path, as far as they hang on the holder or on globals. */
type Translation = (value: Value) => Value | undefined;

/** The reader that would meet what `state` leaves at `address`. One that ends the holder comes first. */
export function readerOf(analyzer: Analyzer, state: State, address: Value, field: Field): Reader | undefined {
  const { program } = analyzer;
  const writer = state.frame.ir.definition;
  const destructor = field.record && contractOf(analyzer, field.record).destructor;
  const rank = (user: Definition): number => rankOf(analyzer, user, field);
  const users = usersNear(program, field, writer).filter((user) => user !== writer && user !== destructor);
  const candidates = [
    ...(destructor?.kind === "function" ? [destructor] : []),
    ...users.toSorted((a, b) => rank(b) - rank(a)),
  ];
  let found: Reader | undefined;
  for (const candidate of candidates.slice(0, MAX_CANDIDATES)) {
    if (found && (found.endsHolder || rank(candidate) < (found.releases ? 2 : 1))) break;
    const reader = candidate === writer ? undefined : asReader(analyzer, candidate, state, address, field);
    if (reader && (!found || reader.endsHolder || (reader.releases && !found.releases))) found = reader;
  }
  return found;
}

/** Like `readerOf`, but only for one that ends the holder and releases the field. */
export function finisherOf(analyzer: Analyzer, state: State, address: Value, field: Field): Reader | undefined {
  const writer = state.frame.ir.definition;
  const destructor = field.record && contractOf(analyzer, field.record).destructor;
  const users = (): Definition[] =>
    usersNear(analyzer.program, field, writer, MAX_FINISHER_FILES).filter(
      (user) => rankOf(analyzer, user, field) === 2,
    );
  for (const candidate of (destructor ? [destructor] : users()).slice(0, MAX_CANDIDATES)) {
    const reader =
      candidate.kind === "function" && candidate !== writer
        ? asReader(analyzer, candidate, state, address, field)
        : undefined;
    if (reader?.endsHolder) return reader;
  }
  return undefined;
}

/** 1 if it may free the field, and 2 if it may free an argument too. */
function rankOf({ footprints }: Analyzer, user: Definition, { name }: Field): number {
  const { parameters, replaced, abandoned } = footprints.frees(user);
  return replaced.has(name) || abandoned.has(name) ? 1 + Number(parameters.size > 0) : 0;
}

export function asReader(
  analyzer: Analyzer,
  definition: Definition,
  state: State,
  address: Value,
  field: Field,
): Reader | undefined {
  const ir = analyzer.lowerCallee(definition);
  if (typeof ir === "string") return undefined;
  const levels = ir.parameters
    .slice(0, MAX_PARAMETERS)
    .map(({ type }) => (type.pointers || type.record ? Level.contents : Level.none));
  const cases = analyzer.summaryOf([definition], demandOf(levels, [field.name]))?.cases ?? [];
  const value = heldIn(analyzer, ir, cases, address, field);
  if (!value?.base) return undefined;
  const holder = value.base.root;
  const own = translation(state, value.base, address);
  const fitting = cases.filter(({ condition }) => mayHold(state, own, value, condition));
  // A finisher that first drops a reference has ways out that end nothing.
  const final = fitting.filter(({ invalidates }) => invalidates.has(holder));
  const relevant = final.length > 0 ? final : fitting;
  const releaser = relevant.length > 0 ? mergeCases(relevant).invalidates.get(value) : undefined;
  const [step] = releaser?.evidence ?? [];
  if (step)
    return { definition, step, releases: true, endsHolder: final.length > 0 || definition.name.startsWith("~") };
  const isNullTest = (subject: Value): boolean => value.isUnder(subject);
  const use = fitting
    .flatMap(({ requires }) => requires)
    .find((one) => one.value === value && [...one.condition.keys()].every(isNullTest));
  return (
    use && {
      definition,
      step: { span: use.at, note: `\`${definition.name}\` uses it` },
      releases: false,
      endsHolder: false,
    }
  );
}

/** The reader's name for what the field holds. */
function heldIn({ program }: Analyzer, ir: FunctionIR, cases: Case[], address: Value, field: Field): Value | undefined {
  return cases
    .flatMap(({ invalidates, requires }) => [...invalidates.keys(), ...requires.map(({ value }) => value)])
    .find(({ kind, base }) => {
      if (kind !== "content" || base?.name !== field.name) return false;
      // Another global of the same type is another object.
      if (base.root.kind === "global") return base === address;
      const other = fieldAt(program, ir, base);
      return other !== undefined && sameField(other, field);
    });
}

function translation(state: State, theirs: Value, ours: Value): Translation {
  const pairs = new Map<Value, Value>();
  for (
    let [a, b] = [theirs, ours];
    a.base && b.base && a.kind === "field" && a.name === b.name;
    [a, b] = [a.base, b.base]
  )
    pairs.set(a.base, b.base);
  const own: Translation = (value) => {
    const { kind, name, base, other } = value;
    if (pairs.has(value) || !base) return pairs.get(value) ?? (kind === "parameter" ? undefined : value);
    const [left, right] = [own(base), other && own(other)];
    if (!left || (other && !right)) return undefined;
    return kind === "content" ? state.peek(left) : left.derive(kind, name, right);
  };
  return own;
}

function mayHold(state: State, own: Translation, held: Value, condition: Condition): boolean {
  return [...condition].every(([subject, range]) => {
    if (held.isUnder(subject)) return intersect(range, NONZERO) !== undefined;
    const ours = dependsOn(subject, (part) => part === held) ? undefined : own(subject);
    return !ours || intersect(state.rangeOf(ours), range) !== undefined;
  });
}

/**
 * What a function may do, in itself or through its callees: free, allocate, end the program. It is worked out from
 * sketches, without parsing, and decides which bodies are read. It may be wrong either way, and nothing is reported on it.
 */
import { cached, groupBy, NONE } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import type { Definition } from "../../frontend/index/definition.js";
import { rowNamed } from "../../frontend/sema/library-names.js";
import type { Program } from "../../frontend/sema/program.js";
import { METHOD_ROLES } from "../../frontend/sema/standard-types.js";
import { hasConditionals, tokenCountOf } from "../../frontend/syntax/code.js";
import { query, sameMembers } from "../../queries/query.js";
import { heapVerbOf } from "../contracts/heap-twins.js";
import { suggestsRelease } from "../contracts/naming.js";
import { sketchOf, type Place, type Sketch, type SketchedCall, type Term } from "./sketch.js";

export interface Frees {
  /** The arguments that may themselves be freed, by position. `RECEIVER` stands for `this`. */
  parameters: ReadonlySet<number>;
  /** The arguments whose pointee may be freed, as in `free(*slot)`, or which are containers that may change. */
  pointees: ReadonlySet<number>;
  /** The fields and globals whose object may be freed and replaced. */
  replaced: ReadonlySet<string>;
  /** Those that may be freed and left as they are. */
  abandoned: ReadonlySet<string>;
}

export const RECEIVER = -1;

const NOTHING: Frees = { parameters: new Set(), pointees: new Set(), replaced: new Set(), abandoned: new Set() };
const FIRST: Frees = { ...NOTHING, parameters: new Set([0]) };
const CHANGES_RECEIVER: Frees = { ...NOTHING, pointees: new Set([RECEIVER]) };
const SELF: Term = { kind: "place", root: "this", field: undefined, isIndirect: false, isAddress: false };

/** A wrapper uses up one unit of reach, and any other body two. */
const REACH = 7;
const MAX_WRAPPER_TOKENS = 110;
const MAX_SKETCHED_TOKENS = 4000;
const MAX_NAMESAKES = 3;
const MAX_FIXED_RESULTS = 3;

const sketchOfBody = memoize(sketchOf);

/** Each answer is kept with the reach that it had, so the order of questions never matters. */
function question<T>(
  name: string,
  beyondReach: T,
  answer: (footprints: Footprints, definition: Definition, reach: number) => T,
  isSame: (a: T, b: T) => boolean = Object.is,
): (program: Program, definition: Definition, reach: number) => T {
  const ask = query(
    name,
    (program: Program, definition: Definition, reach: number): T =>
      answer(new Footprints(program), definition, reach - (tokenCountOf(definition) > MAX_WRAPPER_TOKENS ? 2 : 1)),
    { isSame },
  );
  return (program, definition, reach) =>
    reach <= 0 || tokenCountOf(definition) > MAX_SKETCHED_TOKENS ? beyondReach : ask(program, definition, reach);
}

function sameFrees(a: Frees, b: Frees): boolean {
  return (
    sameMembers(a.parameters, b.parameters) &&
    sameMembers(a.pointees, b.pointees) &&
    sameMembers(a.replaced, b.replaced) &&
    sameMembers(a.abandoned, b.abandoned)
  );
}

const bodiesNamed = query("bodies named", ({ index }: Program, name: string, form: "method" | "free" | "either") => {
  const methods = form === "free" ? NONE : index.methods(name);
  const all = form === "method" ? methods : index.macros(name).concat(index.globals(name), methods);
  return all.filter(({ kind }) => kind === "function" || kind === "macro");
});

const byFile = memoize((bodies: Definition[]) => groupBy(bodies, ({ file }) => file));

export class Footprints {
  private static readonly frees = question(
    "may free",
    NOTHING,
    (own, body, reach): Frees => own.findFrees(body, reach),
    sameFrees,
  );
  private static readonly allocates = question("may allocate", false, (own, body, reach): boolean =>
    own.findAllocation(body, reach),
  );
  private static readonly mayNotReturn = question("may not return", false, (own, body, reach): boolean =>
    own.findExit(body, reach),
  );
  private static readonly hasFixedResult = question("fixed result", false, (own, body, reach): boolean =>
    own.findFixedResult(body, reach),
  );

  constructor(private readonly program: Program) {}

  frees(definition: Definition, reach = REACH): Frees {
    return Footprints.frees(this.program, definition, reach);
  }

  /** Its calls that may end what they are given, each spelled with its arguments. A footprint misses a drop of a reference. */
  releasingCalls(definition: Definition): string[] {
    const mayRelease = (call: SketchedCall): boolean =>
      suggestsRelease(call.name) ||
      /_(put|drop|clear|exit)$/.test(call.name) ||
      this.freesOfCall(call, definition, REACH).some(({ parameters }) => parameters.size > 0);
    return sketchOfBody(definition)
      .calls.filter(mayRelease)
      .map((call) => JSON.stringify(call));
  }

  /** Whether what it returns may be a new object. */
  allocates(definition: Definition, reach = REACH): boolean {
    return Footprints.allocates(this.program, definition, reach);
  }

  /** Whether it may throw or end the program, as a project's own checking function does. */
  mayNotReturn(definition: Definition, reach = REACH): boolean {
    return Footprints.mayNotReturn(this.program, definition, reach);
  }

  /** Whether it returns one of a few constants or an argument, as a feature switch or a reporter of errors does. */
  hasFixedResult(definition: Definition, reach = REACH): boolean {
    return Footprints.hasFixedResult(this.program, definition, reach);
  }

  private findAllocation(definition: Definition, reach: number): boolean {
    const sketch = sketchOfBody(definition);
    const isNew = (call: SketchedCall): boolean =>
      call.name === "new" ||
      call.name === "release" ||
      this.program.models.find(call.name)?.allocates !== undefined ||
      this.someCallee(call, definition, (body) => this.allocates(body, reach), heapVerbOf(call.name) === "allocate");
    return sketch.results.some((result) =>
      originsOf(sketch, result).some((origin) => origin.kind === "call" && isNew(origin)),
    );
  }

  private findExit(definition: Definition, reach: number): boolean {
    const { calls, throws } = sketchOfBody(definition);
    const isSmall = tokenCountOf(definition) <= 2 * MAX_WRAPPER_TOKENS;
    return (
      throws ||
      calls.some((call, at) => {
        const row = this.program.models.find(call.name);
        // A long function that gives up somewhere in a callee is no checking function.
        if (row || (!isSmall && at < calls.length - 1)) return Boolean(row?.neverReturns ?? row?.neverReturnsIf);
        const isDeclared = this.program.index
          .globals(call.name)
          .some((one) => one.kind === "prototype" && /noreturn/i.test(one.text));
        return isDeclared || this.someCallee(call, definition, (body) => this.mayNotReturn(body, reach - 2));
      })
    );
  }

  private findFixedResult(definition: Definition, reach: number): boolean {
    const { results, parameters } = sketchOfBody(definition);
    const isFixed = (result: Term): boolean =>
      result.kind === "constant" ||
      (result.kind === "place" && !result.field && parameters.includes(result.root)) ||
      (result.kind === "call" && this.someCallee(result, definition, (body) => this.hasFixedResult(body, reach)));
    return (
      results.length > 0 &&
      results.length <= MAX_FIXED_RESULTS &&
      results.every(isFixed) &&
      (results.length === 1 || hasConditionals(definition))
    );
  }

  private someCallee(
    call: SketchedCall,
    caller: Definition,
    test: (body: Definition) => boolean,
    unseen = false,
  ): boolean {
    const bodies = this.bodiesOf(call, caller);
    return bodies.some(test) || (unseen && !bodies.some(({ kind }) => kind === "function"));
  }

  /** The macros and functions that a call may mean, by its name alone. */
  private bodiesOf({ name, receiver }: SketchedCall, caller: Definition): Definition[] {
    const bodies = bodiesNamed(this.program, name, receiver ? "method" : caller.owner ? "either" : "free");
    const chosen =
      bodies.length > MAX_NAMESAKES ? (byFile(bodies).get(caller.file)?.slice(0, MAX_NAMESAKES) ?? NONE) : bodies;
    return chosen.includes(caller) ? chosen.filter((body) => body !== caller) : chosen;
  }

  private freesOfCall(call: SketchedCall, caller: Definition, reach: number): Frees[] {
    const { name, receiver } = call;
    if (name === "delete") return [FIRST];
    const role = METHOD_ROLES.get(name);
    const isChange = receiver && (name === "reset" || role === "grow" || role === "refill" || role === "erase");
    const row = receiver || this.program.models.yields(name) ? undefined : rowNamed(this.program, name);
    if (row?.clears && !row.clears.counted) return [{ ...NOTHING, pointees: new Set([row.clears.argument]) }];
    if (row)
      return row.releases && !row.releases.counted
        ? [{ ...NOTHING, parameters: new Set([row.releases.argument]) }]
        : [];
    const verb = heapVerbOf(name);
    const isNamedSo = verb === "free" || verb === "reallocate";
    // Most bodies are met where the reach ends, and their callees need not even be looked up.
    const bodies = reach > 0 || isNamedSo ? this.bodiesOf(call, caller) : NONE;
    const frees = bodies.map((body) => this.frees(body, reach)).filter((inner) => inner !== NOTHING);
    if (isChange) frees.unshift(CHANGES_RECEIVER);
    else if (isNamedSo && !bodies.some(({ kind }) => kind === "function")) frees.unshift(FIRST);
    return frees;
  }

  private findFrees(definition: Definition, reach: number): Frees {
    const { sketch, outward, placesOf } = argumentsIn(definition);
    const effects = outward
      .map((call) => ({ call, frees: this.freesOfCall(call, definition, reach) }))
      .filter(({ frees }) => frees.length > 0);
    if (effects.length === 0) return NOTHING;
    const [parameters, pointees] = [new Set<number>(), new Set<number>()];
    const [freed, replaced] = [new Set<string>(), new Set<string>()];
    const free = (term: Term | undefined, isPointee: boolean): void => {
      for (const place of placesOf(term)) {
        const position = place.field ? undefined : positionOf(sketch, place);
        const isDeeper = place.isIndirect || (isPointee && !place.isAddress);
        if (position !== undefined) (isDeeper ? pointees : parameters).add(position);
        else if (isPointee || !place.isAddress) (isPointee ? replaced : freed).add(place.field ?? place.root);
        // As `free(container_of(&item->link))` does.
        else if (place.field && positionOf(sketch, place) !== undefined)
          parameters.add(positionOf(sketch, place) as number);
      }
    };
    let replacesDirectly = false;
    for (const { call, frees } of effects) {
      const given = (position: number): Term | undefined =>
        position === RECEIVER ? (call.receiver ?? SELF) : call.args[position];
      for (const inner of frees) {
        const before = freed.size;
        inner.parameters.forEach((position) => free(given(position), false));
        replacesDirectly ||= freed.size > before;
        inner.pointees.forEach((position) => free(given(position), true));
        inner.abandoned.forEach((name) => freed.add(name));
        inner.replaced.forEach((name) => replaced.add(name));
      }
    }
    const written = new Set(sketch.assignments.map(({ target }) => target.field ?? target.root));
    const endsHolder = parameters.size > 0;
    const abandoned = new Set([...freed].filter((name) => !endsHolder && !written.has(name)));
    for (const name of freed) if (!abandoned.has(name)) replaced.add(name);
    // A buffer that moves takes its cursors along.
    if (replacesDirectly && !endsHolder)
      for (const { target } of sketch.assignments) if (target.field) replaced.add(target.field);
    const isEmpty = parameters.size + pointees.size + replaced.size + abandoned.size === 0;
    return isEmpty ? NOTHING : { parameters, pointees, replaced, abandoned };
  }
}

function positionOf({ parameters }: Sketch, { root }: Place): number | undefined {
  return root === "this" ? RECEIVER : parameters.includes(root) ? parameters.indexOf(root) : undefined;
}

/** What a body's calls are given. That is the same at any reach, and in any revision. */
const argumentsIn = memoize((definition: Definition) => {
  const sketch = sketchOfBody(definition);
  const known = new Map<Term | string, Place[]>();
  const placesOf = (term: Term | undefined): Place[] => {
    const key = term?.kind === "place" && !term.field && !term.isAddress && !term.isIndirect ? term.root : term;
    return term && key
      ? cached(known, key, () => originsOf(sketch, term).filter((origin) => origin.kind === "place"))
      : NONE;
  };
  // What is done to a local struct, or to what the function has made itself, is nothing to its caller.
  const isOwn = (term: Term | undefined): boolean =>
    term?.kind !== "place" ||
    (term.isAddress && !term.field && positionOf(sketch, term) === undefined) ||
    placesOf(term).length === 0;
  const outward = definition.owner
    ? sketch.calls
    : sketch.calls.filter(({ receiver, args }) => args.length === 0 || !isOwn(receiver) || !args.every(isOwn));
  return { sketch, outward, placesOf };
});

/** What a term may have been assigned from, through any chain of plain variables. */
function originsOf(sketch: Sketch, term: Term, seen = new Set<string>()): Term[] {
  if (term.kind === "call")
    return [
      term,
      ...(term.args[0]?.kind === "place" && mayBeCast(term.name) ? originsOf(sketch, term.args[0], seen) : []),
    ];
  if (term.kind !== "place" || term.field || term.isAddress) return [term];
  const { root } = term;
  if (seen.has(root)) return [];
  seen.add(root);
  const sources = sketch.sources.get(root) ?? [];
  const isOutside =
    sketch.parameters.includes(root) || sources.length === 0 || sources.some(({ kind }) => kind === "constant");
  return [...(isOutside ? [term] : []), ...sources.flatMap((source) => originsOf(sketch, source, seen))];
}

/** A macro such as `container_of` or `TO_CONNECTION` mostly gives its argument under another type. */
function mayBeCast(name: string): boolean {
  return /^[A-Z_]+$|container_?of|_entry$|_cast$/.test(name);
}

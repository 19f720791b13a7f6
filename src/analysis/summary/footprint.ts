/**
 * What a function may do, in itself or through its callees: free, allocate, end the program. It is worked out from
 * sketches, without parsing, and decides which bodies are read. It may be wrong either way, and nothing is reported on it.
 */
import { cached } from "../../core/collections.js";
import type { Definition } from "../../index/definition.js";
import type { Program } from "../../sema/program.js";
import { sketchOf, type Place, type Sketch, type SketchedCall, type Term } from "../../sema/sketch.js";
import { METHOD_ROLES } from "../../sema/standard-types.js";
import { heapVerbOf } from "../contracts/heap-twins.js";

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

/** A wrapper uses up one unit of reach, and any other body two. */
const REACH = 7;
const MAX_WRAPPER_BYTES = 500;
const MAX_SKETCHED_BYTES = 20_000;
const MAX_NAMESAKES = 3;
const MAX_FIXED_RESULTS = 3;

type Question<T> = (definition: Definition, reach: number) => T;

export class Footprints {
  private readonly sketches = new Map<Definition, Sketch>();

  constructor(private readonly program: Program) {}

  readonly frees = this.question(NOTHING, (definition, reach) => this.findFrees(definition, reach));

  /** Whether what it returns may be a new object. */
  readonly allocates: (definition: Definition, reach?: number) => boolean = this.question(
    false,
    (definition, reach) => {
      const sketch = this.sketch(definition);
      const isNew = (call: SketchedCall): boolean =>
        call.name === "new" ||
        call.name === "release" ||
        this.program.models.find(call.name)?.allocates !== undefined ||
        this.someCallee(call, definition, (body) => this.allocates(body, reach), heapVerbOf(call.name) === "allocate");
      return sketch.results.some((result) =>
        originsOf(sketch, result).some((origin) => origin.kind === "call" && isNew(origin)),
      );
    },
  );

  /** Whether it may throw or end the program, as a project's own checking function does. */
  readonly mayNotReturn: (definition: Definition, reach?: number) => boolean = this.question(
    false,
    (definition, reach) => {
      const { calls, throws } = this.sketch(definition);
      const isSmall = ({ span }: Definition): boolean => span.end - span.start <= 2 * MAX_WRAPPER_BYTES;
      return (
        throws ||
        calls.some((call, at) => {
          const row = this.program.models.find(call.name);
          // A long function that gives up somewhere in a callee is no checking function.
          if (row || (!isSmall(definition) && at < calls.length - 1))
            return Boolean(row?.neverReturns ?? row?.neverReturnsIf);
          const isDeclared = this.program.index
            .globals(call.name)
            .some(({ kind, text }) => kind === "prototype" && /noreturn/i.test(text));
          return isDeclared || this.someCallee(call, definition, (body) => this.mayNotReturn(body, reach - 2));
        })
      );
    },
  );

  /** Whether it returns one of a few constants or an argument, as a feature switch or a reporter of errors does. */
  readonly hasFixedResult: (definition: Definition, reach?: number) => boolean = this.question(
    false,
    (definition, reach) => {
      const { results, parameters } = this.sketch(definition);
      const isFixed = (result: Term): boolean =>
        result.kind === "constant" ||
        (result.kind === "place" && !result.field && parameters.includes(result.root)) ||
        (result.kind === "call" && this.someCallee(result, definition, (body) => this.hasFixedResult(body, reach)));
      return (
        results.length > 0 &&
        results.length <= MAX_FIXED_RESULTS &&
        results.every(isFixed) &&
        (results.length === 1 || definition.text.includes("#if"))
      );
    },
  );

  /** Each answer is kept with the reach that it had, so the order of questions never matters. */
  private question<T>(beyondReach: T, answer: Question<T>): (definition: Definition, reach?: number) => T {
    const known = new Map<Definition, Map<number, T>>();
    return (definition, reach = REACH) => {
      const size = definition.span.end - definition.span.start;
      if (reach <= 0 || size > MAX_SKETCHED_BYTES) return beyondReach;
      return cached(
        cached(known, definition, () => new Map<number, T>()),
        reach,
        () => answer(definition, reach - (size > MAX_WRAPPER_BYTES ? 2 : 1)),
      );
    };
  }

  private sketch(definition: Definition): Sketch {
    return cached(this.sketches, definition, () => sketchOf(definition));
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
    const { index } = this.program;
    const methods = receiver || caller.owner ? index.methods(name) : [];
    const all = receiver ? methods : [...index.macros(name), ...index.globals(name), ...methods];
    const bodies = all.filter(({ kind }) => kind === "function" || kind === "macro");
    const near = bodies.filter(({ file }) => file === caller.file);
    const chosen = bodies.length > MAX_NAMESAKES ? near.slice(0, MAX_NAMESAKES) : bodies;
    return chosen.filter((body) => body !== caller);
  }

  private freesOfCall(call: SketchedCall, caller: Definition, reach: number): Frees[] {
    const { name, receiver } = call;
    if (name === "delete") return [FIRST];
    const role = METHOD_ROLES.get(name);
    const isChange = receiver && (name === "reset" || role === "grow" || role === "refill");
    const row = receiver || this.program.models.yields(name) ? undefined : this.program.models.find(name);
    if (row)
      return row.releases && !row.releases.counted
        ? [{ ...NOTHING, parameters: new Set([row.releases.argument]) }]
        : [];
    const bodies = this.bodiesOf(call, caller);
    const verb = bodies.some(({ kind }) => kind === "function") ? undefined : heapVerbOf(name);
    return [
      ...(isChange ? [CHANGES_RECEIVER] : verb === "free" || verb === "reallocate" ? [FIRST] : []),
      ...bodies.map((body) => this.frees(body, reach)),
    ];
  }

  private findFrees(definition: Definition, reach: number): Frees {
    const sketch = this.sketch(definition);
    const [parameters, pointees] = [new Set<number>(), new Set<number>()];
    const [freed, replaced] = [new Set<string>(), new Set<string>()];
    const positionOf = ({ root }: Place): number | undefined =>
      root === "this" ? RECEIVER : sketch.parameters.includes(root) ? sketch.parameters.indexOf(root) : undefined;
    const known = new Map<Term | string, Place[]>();
    const placesOf = (term: Term | undefined): Place[] => {
      const key = term?.kind === "place" && !term.field && !term.isAddress && !term.isIndirect ? term.root : term;
      return term && key
        ? cached(known, key, () => originsOf(sketch, term).filter((origin) => origin.kind === "place"))
        : [];
    };
    const free = (term: Term | undefined, isPointee: boolean): void => {
      for (const place of placesOf(term)) {
        const position = place.field ? undefined : positionOf(place);
        const isDeeper = place.isIndirect || (isPointee && !place.isAddress);
        if (position !== undefined) (isDeeper ? pointees : parameters).add(position);
        else if (isPointee || !place.isAddress) (isPointee ? replaced : freed).add(place.field ?? place.root);
        // As `free(container_of(&item->link))` does.
        else if (place.field && positionOf(place) !== undefined) parameters.add(positionOf(place) as number);
      }
    };
    let replacesDirectly = false;
    for (const call of sketch.calls) {
      const self: Term = { kind: "place", root: "this", field: undefined, isIndirect: false, isAddress: false };
      const given = (position: number): Term | undefined =>
        position === RECEIVER ? (call.receiver ?? self) : call.args[position];
      const operands = [call.receiver, ...call.args];
      // What is done to a local struct, or to what the function has made itself, is nothing to its caller.
      const isOwn = (term: Term | undefined): boolean =>
        term?.kind !== "place" ||
        (term.isAddress && !term.field && positionOf(term) === undefined) ||
        placesOf(term).length === 0;
      if (call.args.length > 0 && operands.every(isOwn) && !definition.owner) continue;
      for (const inner of this.freesOfCall(call, definition, reach)) {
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

/** What a function does to the objects of its caller, for each way out of it. */
import { throughBody } from "../core/basis.js";
import { ANY_FAMILY } from "../core/model.js";
import { type Span } from "../core/source.js";
import type { Definition } from "../index/definition.js";
import type { Releaser } from "./incidents.js";
import { escape } from "./ownership.js";
import { ANY, hull, isNull, sameRange, type Range } from "./range.js";
import { type Acquisition } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import { MAY_BE_NULL, type Value } from "./values.js";

export interface Owner {
  kind: "owner";
  acquisition: Acquisition;
  range: Range;
  /** The owners in its fields. */
  parts: ReadonlyMap<string, Acquisition>;
  /** Some paths leave the old value in place. */
  isOptional: boolean;
  isUncertain: boolean;
}

/** A value that a function returns or leaves behind, in terms that its caller can follow. */
export type Result = Owner | { kind: "input"; value: Value; range: Range } | { kind: "unknown"; range: Range };

export interface Exit {
  /** The `return`, unless several were merged. */
  at?: Span;
  result: Result;
  /** What was true of the caller's values on this way out. For a reviewed function, of its arguments alone. */
  facts: ReadonlyMap<Value, Range>;
  released: ReadonlyMap<Value, Releaser>;
  escaped: ReadonlySet<Value>;
  writes: ReadonlyMap<Value, Result>;
}

export interface Summary {
  definition: Definition;
  parameterNames: string[];
  /** Empty for a function that never returns. */
  exits: Exit[];
  alwaysThrows: boolean;
  /** It has no way out but `exits`: no loop was cut short. */
  isExhaustive: boolean;
  escaped: ReadonlySet<Value>;
  stored: ReadonlySet<Value>;
  clobbered: ReadonlySet<Value>;
  used: ReadonlySet<Value>;
  writtenFields: ReadonlySet<string>;
  /** What it returns is seen to be kept elsewhere too. */
  registersResult: boolean;
}

/** Loads between a parameter and the values that a summary still speaks of. */
const MAX_INPUT_DEPTH = 3;

/** Whether a caller can work `value` out from its arguments. */
function isExpressible(value: Value): boolean {
  if (value.kind === "constant" || value.kind === "parameter" || value.kind === "symbol") return true;
  if (!value.base || value.depth > MAX_INPUT_DEPTH) return false;
  if (value.kind === "answer" || value.kind === "offset" || value.kind === "element") return false;
  return isExpressible(value.base) && (!value.other || isExpressible(value.other));
}

/** The nearest value that a caller can work out, and from which `value` is reached. */
export function expressiblePrefix(value: Value): Value {
  return value.base && !isExpressible(value) ? expressiblePrefix(value.base) : value;
}

export function exitOf(run: Run, state: State, at: Span): Exit {
  const returned = state.cells.get(run.addressOf(run.ir.result));
  const isSoleOwner = ({ root }: Value): boolean => {
    const resource = state.objects.get(root);
    let holders = 0;
    state.cells.forEach((held, address) => (holders += Number(held.root === root && address.root !== root)));
    return resource?.status === "owned" && resource.lentTo.length === 0 && holders === 1;
  };

  const describe = (value: Value): Result => {
    const range = state.rangeOf(value);
    const resource = state.objects.get(value.root);
    if (resource?.acquisition && isSoleOwner(value)) {
      const parts = new Map<string, Acquisition>();
      state.cells.forEach((held, address) => {
        const part =
          address.base === value && held.root !== value.root && isSoleOwner(held)
            ? state.objects.get(held.root)
            : undefined;
        if (part?.acquisition && !part.isUncertain) parts.set(address.name, part.acquisition);
      });
      const acquisition =
        value === value.root ? resource.acquisition : { ...resource.acquisition, family: ANY_FAMILY, isInterior: true };
      return { kind: "owner", acquisition, range, parts, isOptional: false, isUncertain: resource.isUncertain };
    }
    if (isNull(range) || range.min === range.max) return { kind: "unknown", range };
    const isStatic = value.kind === "literal" || (value.kind === "global" && !value.name.startsWith("?"));
    if (isStatic || (isExpressible(value) && value.kind !== "symbol")) return { kind: "input", value, range };
    return value.root.isInput && isExpressible(value.root)
      ? { kind: "input", value: value.root.derive("element", MAY_BE_NULL, run.values.zero), range }
      : { kind: "unknown", range };
  };

  const result = returned ? describe(returned) : { kind: "unknown" as const, range: ANY };
  if (
    returned &&
    result.kind !== "owner" &&
    ((state.objects.has(returned.root) &&
      state.cells.some(
        (value, address) =>
          value.root === returned.root && address.root.kind !== "variable" && address.root !== returned.root,
      )) ||
      run.linked.has(returned.root) ||
      returned.root.kind === "global" ||
      (returned.root.kind === "content" && returned.origin.kind !== "variable" && returned.origin.kind !== "fresh"))
  )
    run.registersResult = true;
  const writes = new Map<Value, Result>();
  const kept: Value[] = [];
  state.cells.forEach((value, address) => {
    if (address.kind === "variable") return;
    const isWritten = address.isInput && isExpressible(address);
    const written = isWritten ? describe(value) : undefined;
    const isPassedOn =
      written?.kind === "input" &&
      address.depth === 0 &&
      (value.kind === "parameter" || address.kind === "parameter" || value.origin === address.origin);
    if (written)
      writes.set(
        address,
        written.kind === "input" && !isPassedOn ? { kind: "unknown", range: written.range } : written,
      );
    else if (address.isInput) run.clobberedInputs.add(expressiblePrefix(address));
    if (value.isInput && !isPassedOn) kept.push(value);
  });
  const facts = new Map<Value, Range>();
  state.facts.forEach((range, value) => {
    const isWanted = run.options.isRoot ? value.kind === "parameter" : value.kind !== "symbol" && isExpressible(value);
    if (isWanted) facts.set(value, range);
  });
  const released = new Map<Value, Releaser>();
  state.objects.forEach(({ ending }, value) => {
    if (!value.isInput || !ending || ending.cause === "move") return;
    const evidence = [
      {
        span: ending.span,
        note: `\`${run.ir.definition.name}\` releases it with \`${ending.cause === "release" ? ending.by : "delete"}\``,
      },
      ...ending.evidence,
    ];
    if (isExpressible(value))
      released.set(value, {
        name: ending.by,
        family: ending.family ?? ANY_FAMILY,
        basis: throughBody(ending.basis),
        evidence,
        takesInterior: ending.family === ANY_FAMILY,
      });
    else run.clobberedInputs.add(expressiblePrefix(value));
  });
  for (const value of kept) escape(run, state, value);
  const escaped = new Set<Value>();
  state.objects.forEach(
    ({ status }, value) => status === "escaped" && value.kind === "parameter" && escaped.add(value),
  );
  return { at, result, facts, released, escaped, writes };
}

/** Whether some way out is taken because `value` is null. */
export function hasNullExit({ exits }: Summary, value: Value): boolean {
  return exits.some(({ facts }) => isNull(facts.get(value) ?? ANY));
}

export function sameResult(a: Result | undefined, b: Result | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.kind === "owner")
    return (
      b.kind === "owner" &&
      a.acquisition.family === b.acquisition.family &&
      a.isOptional === b.isOptional &&
      a.parts.size === b.parts.size
    );
  return a.kind === "input"
    ? b.kind === "input" && a.value === b.value
    : b.kind === "unknown" &&
        (a.range.min !== a.range.max) === (b.range.min !== b.range.max) &&
        (a.range.min !== a.range.max || sameRange(a.range, b.range));
}

export function sameEffects(a: Exit, b: Exit): boolean {
  return (
    a.released.size === b.released.size &&
    a.escaped.size === b.escaped.size &&
    a.writes.size === b.writes.size &&
    [...a.released.keys()].every((value) => b.released.has(value)) &&
    [...a.escaped].every((value) => b.escaped.has(value)) &&
    [...a.writes].every(([address, result]) => sameResult(result, b.writes.get(address)))
  );
}

export function commonFacts(exits: Exit[]): Map<Value, Range> {
  const [first, ...rest] = exits;
  const facts = new Map<Value, Range>();
  for (const [value, range] of first?.facts ?? []) {
    const others = rest.map((exit) => exit.facts.get(value));
    if (others.every((other) => other !== undefined)) facts.set(value, others.reduce(hull, range));
  }
  return facts;
}

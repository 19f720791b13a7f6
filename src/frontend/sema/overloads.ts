/** Narrows a name's overloads to those that fit a call. The work is done once for the name, and a call pays for its own. */
import { best, groupBy, NONE } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { query } from "../../queries/query.js";
import type { Definition } from "../index/definition.js";
import type { Signature } from "../syntax/ast.js";
import type { Program } from "./program.js";
import type { Type } from "./type.js";

/** A type that more overloads than this take at one position, as they all take a stream, does not single any out. */
const MAX_SINGLED_OUT = 8;

/** Overloads that are scored as one. */
interface Rival {
  /** In the order of the candidates. */
  places: number[];
  parameters: (Pick<Type, "name" | "pointers" | "base"> | undefined)[];
}

interface Rivals {
  /** All overloads, by what their parameters are apart from the names that single them out. */
  groups: Rival[];
  /** For each position, the overloads that take a type of each name. */
  byName: Map<string | undefined, Rival[]>[];
}

const spellingOf = memoize(({ parameters }: Signature) =>
  parameters.map(({ type }) => `${type.name}${type.pointers}${type.reference}`).join(),
);

/** Equal for a prototype and its definition. */
export function parameterKey({ frontEnd }: Program, definition: Definition): string {
  return spellingOf(frontEnd.signature(definition));
}

const fittingCount = query("overloads by arity", (program: Program, candidates: Definition[], count: number) => {
  const fitting = candidates.filter((candidate) => {
    const { parameters, isVariadic } = program.frontEnd.signature(candidate);
    const required = parameters.filter(({ hasDefault }) => !hasDefault).length;
    return isVariadic ? count >= required - 1 : count >= required && count <= parameters.length;
  });
  return { fitting, areAlike: new Set(fitting.map((candidate) => parameterKey(program, candidate))).size < 2 };
});

const rivalsOf = query(
  "rival overloads",
  ({ frontEnd, types }: Program, fitting: Definition[], count: number): Rivals => {
    const singles = fitting.map((candidate, place): Rival => {
      const written = frontEnd.signature(candidate).parameters.slice(0, count);
      return {
        places: [place],
        parameters: written.map(({ type }) => types.resolve(type, types.contextOf(candidate))),
      };
    });
    const byName = Array.from({ length: count }, (_, at) => groupBy(singles, ({ parameters }) => parameters[at]?.name));
    const blurred = singles.map(({ places, parameters }): Rival => {
      const isCommon = (name: string, at: number): boolean => (byName[at]?.get(name)?.length ?? 0) > MAX_SINGLED_OUT;
      return {
        places,
        parameters: parameters.map(
          (type, at) =>
            type && { name: isCommon(type.name, at) ? type.name : "", pointers: type.pointers, base: type.base },
        ),
      };
    });
    const groups = [...groupBy(blurred, ({ parameters }) => JSON.stringify(parameters)).values()].map((members) => ({
      places: members.flatMap(({ places }) => places),
      parameters: members[0].parameters,
    }));
    return { groups, byName };
  },
);

function scoreOf({ parameters }: Rival, argumentTypes: Type[]): number {
  return argumentTypes.reduce((score, given, at) => {
    const wanted = parameters[at];
    if (!wanted || given.name === "") return score;
    return (
      score +
      Number(wanted.name === given.name) * 2 +
      Number(wanted.pointers === given.pointers + Number(given.isArray)) * 2 +
      Number(wanted.base === given.base)
    );
  }, 0);
}

/** An overload that an argument names outscores its group, so scoring those and the groups finds the best of all. */
const fittingBest = query(
  "overloads by type",
  (_: Program, { groups, byName }: Rivals, fitting: Definition[], argumentTypes: Type[]) => {
    const named = argumentTypes.flatMap(({ name }, at) => {
      const takers = byName[at]?.get(name) ?? NONE;
      return takers.length > MAX_SINGLED_OUT ? NONE : takers;
    });
    const winners = best([...groups, ...named], (rival) => scoreOf(rival, argumentTypes));
    return [...new Set(winners.flatMap(({ places }) => places))]
      .sort((a, b) => a - b)
      .map((place) => fitting[place] as Definition);
  },
  {
    key: ({ byName }, _, argumentTypes) =>
      argumentTypes
        .map(({ name, pointers, isArray, base }, at) =>
          name === "" ? "" : `${byName[at]?.has(name) ? name : ""} ${pointers + Number(isArray)} ${base}`,
        )
        .join(),
  },
);

/** Several are left when nothing tells them apart. Calls that are alike get the same list. */
export function narrowOverloads(program: Program, candidates: Definition[], argumentTypes: Type[]): Definition[] {
  const { fitting, areAlike } = fittingCount(program, candidates, argumentTypes.length);
  if (areAlike || argumentTypes.every(({ name }) => name === "")) return fitting;
  const chosen = fittingBest(program, rivalsOf(program, fitting, argumentTypes.length), fitting, argumentTypes);
  if (!chosen.some((candidate) => movesConstant(program, candidate, argumentTypes))) return chosen;
  const viable = fitting.filter((candidate) => !movesConstant(program, candidate, argumentTypes));
  return viable.length > 0 ? narrowOverloads(program, viable, argumentTypes) : chosen;
}

/** A `const std::string &` does not bind to `std::string &&`, however well the names agree. */
function movesConstant({ frontEnd }: Program, candidate: Definition, argumentTypes: Type[]): boolean {
  return frontEnd.signature(candidate).parameters.some(({ type }, at) => {
    const given = argumentTypes[at];
    return (
      type.reference === "&&" && !type.isConst && given?.isConst && given.pointers === 0 && given.name === type.name
    );
  });
}

const bodiesByKey = query("bodies by parameters", (program: Program, candidates: Definition[]) =>
  groupBy(
    [...candidates.keys()].filter((place) => candidates[place]?.kind === "function"),
    (place) => parameterKey(program, candidates[place] as Definition),
  ),
);

/** Those of `candidates` that have a body, and one of these `parameterKey`s. */
export function bodiesTaking(program: Program, candidates: Definition[], keys: ReadonlySet<string>): Definition[] {
  const byKey = bodiesByKey(program, candidates);
  return [...keys]
    .flatMap((key): number[] => byKey.get(key) ?? NONE)
    .sort((a, b) => a - b)
    .map((place) => candidates[place] as Definition);
}

import type { Expression } from "../../syntax/ast.js";
import type { Body, Place } from "./body.js";
import { isChanged, isLoop, usesOf, type Found } from "./tree.js";

/** The mentions of a pointer that may run after `start` before it is assigned, judging by the syntax alone. */
export function usesReachableFrom(body: Body, start: Place, pointer: string): Found<Expression>[] {
  const uses: Found<Expression>[] = [];
  const visited = new Set<number>();

  /** Whether control can pass all of `places` with the pointer unchanged. */
  const passes = (places: readonly Place[]): boolean =>
    places.every(({ statement, span }) => {
      if (visited.has(span.start)) return false;
      visited.add(span.start);
      const own = usesOf(statement, pointer);
      uses.push(...own);
      if (statement.kind === "goto") {
        const all = body.placesIn(body.root);
        passes(
          all.slice(
            Math.max(
              0,
              all.findIndex((one) => one.statement.kind === "label" && one.statement.label === statement.label),
            ),
          ),
        );
      }
      const isAssigned = statement.kind === "expression" && own.some(isChanged);
      const isDeclared = statement.kind === "declaration" && statement.declarators.some(({ name }) => name === pointer);
      return !isAssigned && !isDeclared && !["return", "throw", "goto"].includes(statement.kind);
    });

  for (let place: Place | undefined = start; place && passes(body.around(place).later);) {
    const inner: Place = place;
    const outer = inner.ancestors.findLast(({ span }) => span.start < (inner.block ?? inner).span.start);
    if (outer && isLoop(outer) && outer.body.kind === "block") passes(body.placesIn(outer.body));
    place = inner.block && outer?.kind === "block" ? body.placeOf(inner.block.span) : outer && body.placeOf(outer.span);
  }
  return uses;
}

/**
 * Ends an object's life in the block that acquired it. This serves where some branches hand the object on and the
 * others forget it, and where a variable from outside a loop carries the leak into a later turn.
 */
import { contains } from "../../core/source.js";
import type { If, Statement } from "../../syntax/ast.js";
import type { SyntaxNode } from "../../syntax/walk.js";
import { allOf } from "../candidate.js";
import type { Place } from "../reading/body.js";
import { armsAround } from "../reading/conditional-code.js";
import {
  findAll,
  isChanged,
  isJump,
  isLoop,
  isTested,
  isWritten,
  namesIn,
  parentOf,
  statementsOf,
  usesOf,
} from "../reading/tree.js";
import { borrowersOf } from "../reading/values.js";
import { addElse } from "../writing/add-else.js";
import type { Rewrite } from "../writing/rewrite.js";
import type { Losses } from "./leak.js";
import { releaseFor, releasesFor, type Placing } from "./place-release.js";

export function onIdleBranches(placing: Placing, losses: Losses): Rewrite[] | undefined {
  const { body, holder } = placing;
  const [first] = losses;
  const { span: source } = first.acquisition.source;
  const acquired = body.placeOf(source);
  const { block } = acquired ?? {};
  if (!acquired || !block || !body.local(holder.text, source)) return undefined;
  const { later } = body.around(acquired);
  const rest = { ...block.span, start: acquired.span.end, end: block.span.end - 1 };
  const isNeededElsewhere = usesOf(body.root, holder.text).some(
    (use) => !contains({ ...rest, start: acquired.span.start }, use.node.span) && !isChanged(use),
  );
  if (isNeededElsewhere || later.some(({ span }) => armsAround(body.definition, span).length > 0)) return undefined;

  const exits = losses.filter(
    ({ at, jump, how }) => contains(rest, jump ?? at) && how !== "break" && how !== "continue",
  );
  return allOf([
    releasesFor(placing, exits),
    ...idleJumps(placing, later).map(({ span }) => releaseFor(placing, { ...first, how: "break" }, span)),
    atEndOf(placing, later),
  ]);
}

/** Whether the code does more with the pointer than look at it or through it. */
function passesOn({ holder }: Placing, code: SyntaxNode | SyntaxNode[]): boolean {
  return usesOf(code, holder.text).some(
    (use) => !isTested(use) && !["member", "index", "unary"].includes(parentOf(use)?.kind ?? ""),
  );
}

/** The `break`s and `continue`s that leave the block from a branch which has not dealt with the object. */
function idleJumps(placing: Placing, places: Place[]): Statement[] {
  const isDealtWith = (node: SyntaxNode, child: SyntaxNode): boolean =>
    node.kind === "if"
      ? usesOf(node.condition, placing.holder.text).some(isTested)
      : node.kind === "block" &&
        passesOn(
          placing,
          node.statements.filter(({ span }) => span.start < child.span.start),
        );
  return findAll(
    places.map(({ statement }) => statement),
    "break",
    "continue",
  )
    .filter(
      ({ node, ancestors }) =>
        !ancestors.some(
          (outer) => isLoop(outer) || (outer.kind === "switch" && node.kind === "break") || isDealtWith(outer, node),
        ),
    )
    .map(({ node }) => node);
}

function branchesOf(test: If): { branches: Statement[]; last: If } {
  if (test.otherwise?.kind !== "if")
    return { branches: [test.then, ...(test.otherwise ? [test.otherwise] : [])], last: test };
  const { branches, last } = branchesOf(test.otherwise);
  return { branches: [test.then, ...branches], last };
}

/** Releases the object on each way that runs off the end of `places` with it. */
function atEndOf(placing: Placing, places: readonly Place[]): Rewrite[] | undefined {
  const { body, holder, statement } = placing;
  const end = places.at(-1);
  if (!end) return undefined;
  if (isJump(end.statement)) return [];
  const borrowers = borrowersOf(body, holder.root);
  const test = places.findLast((place) => namesIn(place.statement).includes(holder.text))?.statement;
  const { branches = [], last = undefined } = test?.kind === "if" && isWritten(test) ? branchesOf(test) : {};
  const staying = branches.filter((branch) => !isJump(statementsOf(branch).at(-1)));
  if (!test || !last || !passesOn(placing, staying)) return [{ place: end, after: [statement] }];

  const isStillNeeded = places.some(
    (place) => place.span.start > test.span.start && namesIn(place.statement).some((name) => borrowers.has(name)),
  );
  // An `else` would join an `if` that stands bare in the last branch.
  if (isStillNeeded || (!last.otherwise && !["block", "expression"].includes(last.then.kind))) return undefined;
  const inner = staying.map((branch) => {
    const own = branch.kind === "block" ? body.placesIn(branch) : [body.placeOf(branch.span) ?? []].flat();
    const isSettled = own.some((place) => place.statement.kind !== "if" && passesOn(placing, place.statement));
    return isSettled ? [] : atEndOf(placing, own);
  });
  return allOf([...inner, last.otherwise ? [] : [addElse(body, last, statement)]]);
}

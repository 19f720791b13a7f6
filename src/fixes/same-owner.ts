/**
 * A release may have gone for a reason: the object comes from elsewhere now, or has a new owner. The base vouches for
 * it only if the change leaves alone all else that makes or handles the object.
 */
import { suggestsRelease, type Acquisition } from "../analysis/facts.js";
import { wordsIn, type Span } from "../base/core/source.js";
import { size, type Block } from "../base/diff/file-change.js";
import type { Workbench } from "./candidate.js";
import { blocksIn, removedFrom, type Removal } from "./history.js";
import { dependentsOf } from "./reading/dependents.js";
import { Effects, effectsOf } from "./reading/effects.js";
import { holdersOf } from "./reading/holder.js";
import { isTested, parentOf, usesOf, type Found } from "./reading/tree.js";

/** `excused` holds the blocks of the change that do not count. */
export function isOwnedAsBefore({ body, history }: Workbench, acquisition: Acquisition, excused: Block[]): boolean {
  const isRewritten = (span: Span): boolean =>
    blocksIn(span, history).some((block) => size(block.new) > 0 && !excused.includes(block));
  const release = new Effects().add(effectsOf(body, acquisition.source).has("opens") ? "closes" : "unknown");
  const holders = holdersOf(body, acquisition);
  const handlers = holders.flatMap(({ spelling }) => {
    const dependents = dependentsOf(body, { pointer: spelling, release });
    const onlyLooks = (use: Found): boolean => {
      const [part, user] = use.ancestors.toReversed();
      const isPart = part?.kind === "index" || part?.kind === "member";
      const isFilled = user?.kind === "assign" && user.target === part;
      return isTested(use) || (isPart && (isFilled || (!dependents.has(part) && user?.kind !== "unary")));
    };
    const names = [spelling.replace(/^&/, ""), ...dependents.variables.keys()];
    return names.flatMap((name) => usesOf(body.root, name)).filter((use) => !onlyLooks(use));
  });
  const callees = [acquisition.source, ...handlers.flatMap((use) => parentOf(use) ?? [])].flatMap((node) => {
    const { declaration, bodies = [] } = body.callAt(node)?.callee ?? {};
    return [...bodies, ...(declaration ? [declaration] : [])].filter((one) => one !== body.definition);
  });
  // The line that took a reference or made a copy may have gone together with the release.
  const losesHandler = removedFrom(body.definition, history).some(
    ({ block, text }) =>
      !excused.includes(block) &&
      size(block.new) === 0 &&
      holders.some(({ root }) => wordsIn(text).includes(root)) &&
      !wordsIn(text).some(suggestsRelease),
  );
  const concerned = [acquisition.source, ...callees, ...handlers.map(({ node }) => node)];
  return !losesHandler && !concerned.some(({ span }) => isRewritten(span));
}

/**
 * The same for whatever else some lines release, which no finding speaks of: no added line may name it. For a
 * variable that means in this function, and for a field anywhere.
 */
export function releaseOnlyUntouched({ body, history }: Workbench, undone: Removal[], checked?: string): boolean {
  const own = blocksIn(body.definition.span, history);
  const lines = undone.flatMap(({ text }) => text.replace(/\/\/.*|\/\*[^]*?\*\//g, "").split(";"));
  return lines.every((line) => {
    const words = wordsIn(line.replace(/\[.*?\]/g, ""));
    const name = words.at(-1) ?? "";
    if (name === checked || !words.some(suggestsRelease) || suggestsRelease(name)) return true;
    const isVariable = body.namesakes(name).length > 0 || body.parameter(name) !== undefined;
    const naming = history?.blocksAdding(name).filter((block) => undone.every((one) => one.block !== block)) ?? [];
    return !naming.some((block) => !isVariable || own.includes(block));
  });
}

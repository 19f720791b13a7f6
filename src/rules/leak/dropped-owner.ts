/** `x = *owner.release();` takes the object from its owner only to read it. */
import type { Acquisition } from "../../analysis/facts.js";
import { textOf } from "../../base/core/source.js";
import { code } from "../../faults/wording.js";
import type { Candidate } from "../../fixes/candidate.js";
import type { Body } from "../../fixes/reading/body.js";
import { effectsOfEnd } from "../../fixes/reading/effects.js";
import { isWritten, overwrites, readsOf, rootName } from "../../fixes/reading/tree.js";
import { replace } from "../../fixes/writing/patch.js";
import { pointee } from "../../frontend/sema/type.js";
import { calleeName, spell } from "../../frontend/syntax/walk.js";

export function keepOwner(body: Body, { source }: Acquisition): Candidate[] {
  if (source.kind !== "call" || source.callee.kind !== "member" || !isWritten(source)) return [];
  const { object, name, isArrow } = source.callee;
  const path = body.pathTo(source.span).filter((node) => node.kind !== "call" || calleeName(node.callee) !== "move");
  const [, read, user] = path.toReversed();
  const isStored =
    user?.kind === "assign" || (user?.kind === "declaration" && user.declarators.every(({ type }) => !type.reference));
  const type = body.typeOf(object);
  if (name !== "release" || isArrow || !type || read?.kind !== "unary" || read.operator !== "*" || !isStored) return [];
  // The original is then destroyed, so the copy must not share what it holds.
  const element = pointee(type);
  const isDeep = element.record?.methods("operator=").length || effectsOfEnd(body, element).isPure;
  const owner = spell(object);
  const isDone =
    readsOf(
      body.flow.stepsAfter(source, (step) => overwrites(step, owner)),
      owner,
    ).length === 0;
  if (!isDeep || !isDone || !body.isAutomatic(rootName(object), source.span)) return [];
  const text = body.copyOf(object);
  const rewrite = /^\*\s*\(/.test(textOf(read.span)) ? replace(read.span, `*${text}`) : replace(source.span, text);
  return [{ title: `Leave the object with ${code(text)}.`, rewrites: [rewrite] }];
}

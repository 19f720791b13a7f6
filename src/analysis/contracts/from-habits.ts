/** Ownership where no body shows it: what the base, the function's other paths and the repository's other callers suggest. */
import type { CallInstruction } from "../../frontend/ir/ir.js";
import type { Callee } from "../../frontend/sema/callees.js";
import type { Program } from "../../frontend/sema/program.js";
import type { PresumedOwner } from "./contract.js";
import { usualReleaser } from "./habits.js";
import { suggestsAcquisition, wordsOf } from "./naming.js";
import type { Presumption, ReleaseHint } from "./release-hints.js";

/** `onlyEmpties` says whether a function that is named like a release is seen to leave its argument alive. */
export function presumedOwnerOf(
  program: Program,
  { callee }: CallInstruction,
  presumption: Presumption,
  onlyEmpties: (hint: ReleaseHint) => boolean,
): PresumedOwner | undefined {
  const { hint, fillsStruct = false } = presumption;
  const isGetter =
    wordsOf(callee.name).includes("get") &&
    callee.bodies.length + program.index.macros(callee.name).length > 0 &&
    !suggestsAcquisition(callee.name);
  if (hint && ((isGetter && !hint.isRemoved) || onlyEmpties(hint))) return undefined;
  return hint ? fromRelease(presumption, hint) : fromCallers(program, callee, fillsStruct);
}

function fromRelease(
  { variable }: Presumption,
  { releaser, span, isRemoved }: NonNullable<Presumption["hint"]>,
): PresumedOwner {
  const { name } = variable;
  return isRemoved
    ? {
        releaser,
        basis: "base",
        evidence: { span: variable.span, note: `before this change, \`${name}\` was released with \`${releaser}\`` },
      }
    : {
        releaser,
        basis: "other-path",
        evidence: { span, note: `this function releases \`${name}\` elsewhere, with \`${releaser}\`` },
      };
}

function fromCallers(
  program: Program,
  { name, bodies, returns }: Callee,
  fillsStruct: boolean,
): PresumedOwner | undefined {
  // Text that the caller may change is mostly the caller's to release.
  const givesText = returns.name === "char" && returns.pointers === 1 && !returns.isConst;
  const habit =
    bodies.length === 0 || suggestsAcquisition(name) || givesText || fillsStruct
      ? usualReleaser(program, name)
      : undefined;
  if (!habit) return undefined;
  const { releaser, released, callers, example } = habit;
  const note = `${released} of ${callers} callers of \`${name}\` pass what it gives to \`${releaser}\``;
  return { releaser, basis: "callers", evidence: { span: example, note } };
}

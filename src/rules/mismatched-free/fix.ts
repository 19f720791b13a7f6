/** Candidates for a release from the wrong family. */
import { contains, textOf } from "../../base/core/source.js";
import { causesLike, type Cause, type FaultGroup } from "../../faults/fault.js";
import { code } from "../../faults/wording.js";
import { allOf, type AddedRelease, type Candidate, type Workbench } from "../../fixes/candidate.js";
import type { Body } from "../../fixes/reading/body.js";
import { effectsOf, effectsOfEnd } from "../../fixes/reading/effects.js";
import { holderAt } from "../../fixes/reading/holder.js";
import { isTested, isWritten, parentOf, usesOf } from "../../fixes/reading/tree.js";
import { libraryReleaser, quoted } from "../../fixes/releasers.js";
import { insert, replace } from "../../fixes/writing/patch.js";
import { pointee } from "../../frontend/sema/type.js";
import type { Declarator } from "../../frontend/syntax/ast.js";
import { withoutCasts } from "../../frontend/syntax/walk.js";

type WrongFamily = Cause<"wrong-family">;

export function candidatesFor(faults: FaultGroup, { body }: Workbench): Candidate[] {
  const [{ cause }] = faults;
  return cause.kind === "wrong-family" ? wrongFamilyCandidates(body, causesLike(cause, faults)) : [];
}

function wrongFamilyCandidates(body: Body, incidents: [WrongFamily, ...WrongFamily[]]): Candidate[] {
  if (incidents[0].owner) return arrayOwner(body, incidents[0]);
  const releases: AddedRelease[] = [];
  let title = "";
  const rewrites = allOf(
    incidents.map(({ acquisition, release: { source, pointer, part } }) => {
      const holder = holderAt(body, pointer);
      const right = holder && libraryReleaser(body, holder, acquisition);
      const { statement } = body.placeOf(source.span) ?? {};
      const isStatement = statement?.kind === "expression" && withoutCasts(statement.expression) === source;
      // A releaser with a body may do more than free.
      const isPlain = source.kind === "delete" || body.callAt(source)?.callee.model !== undefined;
      if (!right || part || !isPlain || !isWritten(source) || !isStatement) return undefined;
      // Between `free` and `delete`, a destructor would start or cease to run, and the author may see to that by hand.
      const isAlike = source.kind === "delete" && right.by === "delete";
      const hasNoDestructor = holder.type && effectsOfEnd(body, pointee(holder.type)).isPure;
      if (!isAlike && !(hasNoDestructor && !effectsOf(body, source).isVisible && !right.effects.isVisible))
        return undefined;
      title = `Release it with ${quoted(right)}.`;
      releases.push({ pointer: holder.spelling, by: right.by, origin: "replaced" });
      return [replace(source.span, right.statement.replace(/;$/, "")), ...right.includes];
    }),
  );
  return rewrites ? [{ title, rewrites, releases }] : [];
}

/** A `unique_ptr` changes its type if every use allows that. A `shared_ptr` keeps its type and gets a deleter. */
function arrayOwner(body: Body, { acquisition: { source }, release }: WrongFamily): Candidate[] {
  if (source !== release.pointer || source.kind !== "new" || !source.isArray || !isWritten(source)) return [];
  if (release.releaser.name === "shared_ptr") {
    const element = /^new\s*(?:\(std::nothrow\)\s*)?([^[(]+?)\s*\[[^[]*$/.exec(textOf(source.span))?.[1];
    const isLast = /^\s*[)}]/.test(body.file.text.slice(source.span.end, source.span.end + 80));
    const deleter = insert(body.file, source.span.end, `, std::default_delete<${element}[]>()`);
    return element !== undefined && isLast
      ? [{ title: "Give the `shared_ptr` a deleter for arrays.", rewrites: [deleter] }]
      : [];
  }
  const local = body.locals.find(({ declarator }) => contains(declarator.span, source.span));
  if (local?.declaration.kind !== "declaration") return [];
  const { declarators, span } = local.declaration;
  const owner = /\bunique_ptr\s*<([^<>,]*?)\s*>/d.exec(textOf(span));
  const end = owner?.indices?.[1]?.[1];
  const holdsArray = ({ args }: Declarator): boolean => args?.[0]?.kind === "new" && args[0].isArray;
  const isKept = declarators
    .flatMap(({ name }) => usesOf(local.scope, name))
    .every((use) => {
      const user = parentOf(use);
      return isTested(use) || (user?.kind === "member" && !user.isArrow && user.name === "get");
    });
  if (end === undefined || owner?.[1] !== textOf(source.span).replace(/^new\s*|\s*\[[^]*/g, "")) return [];
  const title = `Make ${code(local.declarator.name)} a ${code(`unique_ptr<${owner[1]}[]>`)}.`;
  return isKept && declarators.every(holdsArray)
    ? [{ title, rewrites: [insert(body.file, span.start + end, "[]")] }]
    : [];
}

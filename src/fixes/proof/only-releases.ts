/** The lines that went with a release may have done more, and the author may want that gone. */
import { suggestsRelease } from "../../analysis/facts.js";
import { spell, withoutCasts } from "../../frontend/syntax/walk.js";
import type { Code } from "../reading/code.js";
import { effectsOf } from "../reading/effects.js";
import { findAll, isConstant, isJump, isReleaseCall, isWritten, releaserName, type Of } from "../reading/tree.js";

/** Whether two versions of a function do the same things, apart from releasing and resetting. */
export function addsOnlyReleases(news: Code[], olds: Code[]): boolean {
  const known = new Set(olds.flatMap(({ locals }) => locals.map(({ declarator }) => declarator.name)));
  const [now, before] = [news, olds].map((variants) =>
    [...new Set(variants.map((code) => deedsOf(code, known).join("\n")))].sort().join("\n\n"),
  );
  return now === before;
}

/** `known` holds the variables that both versions have. Any other serves only the restored lines. */
function deedsOf(code: Code, known: Set<string>): string[] {
  const isPartOfRelease = (node: Of<"call" | "assign" | "update">): boolean => {
    if (node.kind === "call") {
      const effects = effectsOf(code, node);
      const isGetter = node.callee.kind === "member" && node.args.length === 0 && !effects.isVisible;
      const { callee, form } = code.callAt(node) ?? {};
      const isNamed = [node.span.macro ?? "", releaserName(node)].some(suggestsRelease);
      if (callee?.model) return callee.model.releases !== undefined || isNamed || effects.isPure;
      return isNamed || effects.isSilent || (form === "standard" && isReleaseCall(node)) || isGetter;
    }
    const target = withoutCasts(node.kind === "assign" ? node.target : node.operand);
    const local = target.kind === "name" ? code.local(target.name, target.span) : undefined;
    const isOwn = local && (local.scope.kind === "loop" || !known.has(local.declarator.name));
    const isReset = node.kind === "assign" && node.operator === "=" && isConstant(node.value);
    return Boolean(isOwn) || !isWritten(node) || (isReset && code.typeOf(target)?.pointers !== 0);
  };
  return findAll(code.root, "call", "assign", "update", "return", "goto", "throw", "break", "continue").flatMap(
    ({ node }) => {
      if (node.kind === "call" || node.kind === "assign" || node.kind === "update")
        return isPartOfRelease(node) ? [] : [spell(node)];
      const value = node.kind === "return" && node.value ? spell(node.value) : "";
      return isJump(node) ? [`${node.kind} ${node.kind === "goto" ? node.label : value}`] : [];
    },
  );
}

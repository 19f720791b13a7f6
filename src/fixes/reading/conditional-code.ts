/** Code under `#if` exists only in some builds, and the analysis does not try them all. */
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { tokenize } from "../../frontend/syntax/tokens.js";

/** The `#if` arms of a function that hold `span`, outermost first. Each is the text of the directives that lead to it. */
export function armsAround(definition: Definition, { start }: Span): string[] {
  const arms: string[] = [];
  if (!definition.text.includes("#")) return arms;
  for (const { kind, text } of tokenize({ ...definition.span, end: start })) {
    const directive =
      kind === "directive"
        ? text
            .replace(/\/\/.*|\/\*.*?\*\//g, "")
            .replace(/^#\s*/, "#")
            .trim()
        : "";
    if (directive.startsWith("#if")) arms.push(directive);
    else if (directive.startsWith("#el")) arms.push(`${arms.pop()}\n${directive}`);
    else if (directive.startsWith("#endif")) arms.pop();
  }
  return arms;
}

/** The arms that `needed` lies in and `user` does not. */
export function missingArms(definition: Definition, needed: Span, user: Span): string[] {
  const arms = armsAround(definition, needed);
  const present = arms.length > 0 ? armsAround(definition, user) : [];
  return arms.filter((arm) => !present.includes(arm));
}

/** A statement for `user`'s place that is compiled only together with `needed`. Undefined if one `#if` cannot say so. */
export function compiledWith(definition: Definition, needed: Span, user: Span, statement: string): string | undefined {
  const [arm, ...others] = missingArms(definition, needed, user);
  if (arm === undefined) return statement;
  return others.length > 0 || arm.includes("\n") ? undefined : `${arm}\n${statement}\n#endif`;
}

/** Turns the `(transfer ...)` annotations of a gtk-doc comment into a row. */
import { ANY_FAMILY, type FunctionModel, type Output } from "../../base/core/model.js";
import type { Definition } from "../index/definition.js";
import type { Signature } from "../syntax/ast.js";

const MAX_COMMENT_BYTES = 8000;
const ANNOTATED = /^[ \t*]*(@\w+|Returns|Return value):((?:\s*\([^()\n]*\))+)/gm;

/** The comment that stands just above a declaration, if it is headed by the declaration's name. */
function commentOf({ file, span, name }: Definition): string {
  const before = file.source.text.slice(Math.max(0, span.start - MAX_COMMENT_BYTES), span.start).trimEnd();
  const start = before.endsWith("*/") ? before.lastIndexOf("/**") : -1;
  const comment = start < 0 ? "" : before.slice(start);
  return /^[\s/*]*(\w+):/.exec(comment)?.[1] === name ? comment : "";
}

export function documentedModel(declaration: Definition, signatureOf: () => Signature): FunctionModel | undefined {
  const comment = commentOf(declaration);
  if (!comment.includes("(transfer ")) return undefined;
  const annotations = new Map([...comment.matchAll(ANNOTATED)].map(([, subject = "", list = ""]) => [subject, list]));
  const { parameters, returns, isVariadic } = signatureOf();
  if (isVariadic) return undefined;
  const success = /^(gboolean|bool)$/.test(returns.name) ? "nonzero" : undefined;
  const isKnownWhen = success !== undefined || (returns.name === "void" && returns.pointers === 0);
  const [keeps, takes, outputs] = [[] as number[], [] as number[], [] as Output[]];
  parameters.forEach(({ name, type }, argument) => {
    const list = annotations.get(`@${name}`) ?? "";
    const [isOut, isFull] = [/\((in)?out\b/.test(list), list.includes("(transfer full)")];
    const isData = /^(void|gpointer)$/.test(type.name);
    if (list.includes("(out)") && isFull && isKnownWhen)
      outputs.push({ argument, family: ANY_FAMILY, mayBeNull: true });
    else if (isFull && !isOut) takes.push(argument);
    else if (isOut || isData || !(type.isConst || list.includes("(transfer none)"))) keeps.push(argument);
  });
  const result = annotations.get("Returns") ?? annotations.get("Return value") ?? "";
  return {
    name: declaration.name,
    allocates: /\(transfer (full|container)\)/.test(result) ? { family: ANY_FAMILY } : undefined,
    returnsBorrowed: result.includes("(transfer none)") ? {} : undefined,
    takes: takes.length > 0 ? { arguments: takes } : undefined,
    outputs,
    success: outputs.length > 0 ? success : undefined,
    keeps,
    callsBack: true,
  };
}

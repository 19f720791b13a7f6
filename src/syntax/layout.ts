/** The text that the grammar is shown: one plain spelling for each token, without what the grammar lacks. */
import { Intrinsic } from "./intrinsics.js";
import type { Token } from "./tokens.js";

export interface Layout {
  text: string;
  /** Where each token starts in `text`, and then where the last one ends. */
  starts: number[];
}

const UNSPELLABLE = /\W/g;
const ENDS_TYPE_OF_NEW = new Set(["[", "(", ";", "{", ")"]);

function spelling({ kind, text }: Token, next: Token | undefined): string {
  if (kind !== "name") return kind === "string" ? '""' : kind === "number" ? "0" : text;
  if (text === "typeof") return next?.text === "::" ? "T" : "int";
  const isHidden = text[0] === "_" && (text.startsWith(Intrinsic.cleanup) || text === "_Noreturn");
  return isHidden ? "" : text.replace(UNSPELLABLE, "_");
}

export function layOut(tokens: Token[], isCpp: boolean): Layout {
  const starts = [0];
  let text = "";
  let isInNew = false;
  let previous = "";
  let earlier = "";
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as Token;
    const next = tokens[index + 1];
    const word = token.text;
    // The grammar has no `new const T *[n]`, so it is shown only the type's name.
    if (isInNew && ENDS_TYPE_OF_NEW.has(word) && previous !== "new" && previous !== "nothrow") isInNew = false;
    else if (word === "new") isInNew = isCpp;
    // It would also read `delete [] (T *) p` as a lambda.
    const isDeleteBracket =
      isCpp && (word === "[" ? previous === "delete" && next?.text === "]" : word === "]" && earlier === "delete");
    if (!isDeleteBracket && !(isInNew && (word === "*" || word === "const"))) text += spelling(token, next);
    const isShift = word === ">" && next?.text === ">" && (next.start === token.end || next.start === token.start);
    if (!isShift) text += " ";
    starts.push(text.length);
    earlier = previous;
    previous = word;
  }
  return { text, starts };
}

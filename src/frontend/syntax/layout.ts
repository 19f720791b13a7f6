/** The text that the grammar is shown: one plain spelling for each token, without what the grammar lacks. */
import { unambiguousSpellings } from "./ambiguities.js";
import { Intrinsic } from "./intrinsics.js";
import type { Token } from "./tokens.js";

export interface Layout {
  text: string;
  /** The token that each character of `text` belongs to. */
  tokenAt: number[];
}

const UNSPELLABLE = /\W/g;
const ENDS_TYPE_OF_NEW = new Set(["[", "(", ";", "{", ")"]);

function spelling({ kind, text }: Token, next: Token | undefined): string {
  if (kind !== "name") return kind === "string" ? '""' : kind === "number" ? "0" : text;
  if (text === "typeof") return next?.text === "::" ? "T" : "int";
  const isHidden = text[0] === "_" && (text.startsWith(Intrinsic.cleanup) || text === "_Noreturn");
  return isHidden ? "" : text.replace(UNSPELLABLE, "_");
}

/** Whether a `>` and the token after it were written as `>>`. */
function isShift(token: Token, next: Token | undefined): boolean {
  return next?.text === ">" && (next.start === token.end || next.start === token.start);
}

export function layOut(tokens: Token[], isCpp: boolean): Layout {
  const tokenAt: number[] = [];
  const spellings = unambiguousSpellings(tokens, isCpp);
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
    if (!isDeleteBracket && !(isInNew && (word === "*" || word === "const")))
      text += spellings.get(index) ?? spelling(token, next);
    if (word !== ">" || !isShift(token, next)) text += " ";
    while (tokenAt.length < text.length) tokenAt.push(index);
    earlier = previous;
    previous = word;
  }
  // The grammar may miss a token after the last.
  tokenAt.push(tokens.length - 1);
  return { text, tokenAt };
}

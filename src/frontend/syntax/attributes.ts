import { closingIndex, splitAtCommas, type Token } from "./tokens.js";

export interface Attribute {
  /** Without its namespace or surrounding underscores. */
  name: string;
  args: string[];
  /** The position of the parameter that it stands on, if it stands on one. */
  parameter: number | undefined;
}

/** The `__attribute__((...))` and `[[...]]` of a function's head, after macro expansion. */
export function readAttributes(tokens: readonly Token[]): Attribute[] {
  const attributes: Attribute[] = [];
  let [depth, commas] = [0, 0];
  for (let at = 0; at < tokens.length; at++) {
    const { text } = tokens[at] as Token;
    const open = text.startsWith("__attribute") ? at + 1 : text === "[" && tokens[at + 1]?.text === "[" ? at : -1;
    if (open >= 0) {
      at = Math.max(at, closingIndex(tokens, open));
      for (const one of splitAtCommas(tokens.slice(open + 2, at - 1), false))
        attributes.push({ ...readOne(one), parameter: depth > 0 ? commas : undefined });
    } else if (text === "<") at = Math.max(at, closingIndex(tokens, at));
    else if (text === "(" && depth++ === 0) commas = 0;
    else if (text === ")") depth--;
    else if (text === "," && depth === 1) commas++;
  }
  return attributes;
}

function readOne(tokens: Token[]): Pick<Attribute, "name" | "args"> {
  const open = tokens.findIndex(({ text }) => text === "(");
  const name = tokens.at(open < 0 ? -1 : open - 1)?.text ?? "";
  const args = open < 0 ? [] : splitAtCommas(tokens.slice(open + 1, -1), false);
  return { name: name.replace(/^__|__$/g, ""), args: args.map((parts) => parts.at(-1)?.text ?? "") };
}

/** Where a name is written, read from the text of functions alone. */
import type { Definition } from "../index/definition.js";
import { codeOf } from "../syntax/code.js";
import type { Program } from "./program.js";

/** The functions whose text holds `name`, from at most `maxFiles` of the files that call it. */
export function callersOf({ index }: Program, name: string, maxFiles: number): Definition[] {
  return index
    .filesCalling(name)
    .slice(0, maxFiles)
    .flatMap((file) => file.functions().filter((caller) => caller.name !== name && mentions(caller, name)));
}

export function mentions(definition: Definition, name: string): boolean {
  // Most functions are ruled out before their comments are dropped.
  return hasWord(definition.text, name) && hasWord(codeOf(definition), name);
}

function hasWord(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1))
    if (!/\w/.test(text[at - 1] ?? "") && !/\w/.test(text[at + name.length] ?? "")) return true;
  return false;
}

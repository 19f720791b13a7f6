/** Which functions may assign a global, going by their text. A summary tells only of those that its caller asked about. */
import { memoize } from "../../base/core/memoize.js";
import { wordsIn } from "../../base/core/source.js";
import type { Definition, IndexedFile } from "../../frontend/index/definition.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { codeOf } from "../../frontend/syntax/code.js";

/** Calls between a callee and the assignment. */
const MAX_DEPTH = 2;

const settersIn = memoize((file: IndexedFile) =>
  memoize((name: string) => {
    const assignment = new RegExp(`(?<![\\w.]|->)${name}([-+|&]?=(?!=)|--|\\+\\+)`);
    const all = file.functions();
    let found = all.filter((body) => mentions(body, name) && assignment.test(codeOf(body)));
    for (let depth = 0; depth < MAX_DEPTH; depth++) {
      const [setters, names] = [new Set(found), new Set(found.map((setter) => setter.name))];
      if (setters.size > 0)
        found = all.filter((body) => setters.has(body) || wordsIn(codeOf(body)).some((word) => names.has(word)));
    }
    return new Set(found);
  }),
);

/** Itself, or through the functions of its file. */
export function maySet(body: Definition, global: string): boolean {
  return /^\w+$/.test(global) && settersIn(body.file)(global).has(body);
}

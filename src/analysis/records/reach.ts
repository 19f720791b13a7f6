/** The code that a call may run, for questions such as "does anything in there name this field?". */
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, type CallInstruction } from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { mentions } from "../../frontend/sema/mentions.js";
import { codeOf } from "../../frontend/syntax/code.js";
import type { Analyzer } from "../analyzer.js";
import { suggestsEnding, suggestsRelease, wordsOf } from "../contracts/naming.js";

const MAX_DEPTH = 3;
/** Bodies that are parsed for one question. */
const MAX_PARSED = 16;

/** Says which calls are worth following. */
type Filter = (call: CallInstruction) => boolean;

/** Whether one of `bodies`, or something that they call, passes `test`. Where the search runs out, it may. */
export function mayReach(
  analyzer: Analyzer,
  bodies: Definition[],
  test: (body: Definition) => boolean,
  follows: Filter = () => true,
): boolean {
  const seen = new Set(bodies);
  let level = bodies;
  let parsed = 0;
  for (let depth = 0; level.length > 0; depth++) {
    if (level.some(test)) return true;
    if (depth === MAX_DEPTH) break;
    const next: Definition[] = [];
    for (const body of level) {
      const ir = parsed++ < MAX_PARSED ? analyzer.lowerCallee(body) : "over-budget";
      if (typeof ir === "string") return true;
      for (const callee of callsOf(ir)
        .filter(follows)
        .flatMap((call) => call.callee.bodies))
        if (!seen.has(callee)) {
          seen.add(callee);
          next.push(callee);
        }
    }
    level = next;
  }
  return false;
}

/** A callee that is given no struct cannot get at a field. */
export function takesRecord({ receiver, args }: CallInstruction): boolean {
  return receiver !== undefined || args.some(({ type }) => type.record !== undefined || type.name === "");
}

/** Whether a body names `name`, itself or in a macro that it uses. */
export function names({ program: { index } }: Analyzer, body: Definition, name: string): boolean {
  const inMacro = (word: string): boolean => index.macros(word).some((macro) => mentions(macro, name));
  return mentions(body, name) || [...new Set(codeOf(body).match(/\b[A-Z]\w+(?=\s*\()/g))].some(inMacro);
}

/**
 * A body that frees fields does not show whether it ends their holder, so a name that says so is reason for silence.
 * `clear` and `reset` say so only of a struct that has no other way to end.
 */
export function soundsFinal({ name }: Definition, endsOtherwise: boolean): boolean {
  const words = wordsOf(name).filter(
    (word) => !endsOtherwise || !/^(clear|reset|remove|drop|erase|purge|pop)$/.test(word),
  );
  return (
    suggestsRelease(name) ||
    words.some(
      (word) =>
        suggestsEnding(word) ||
        /^(.*destruct.*|unload|unregister|unmap|unsetup|detach|complete|abort|quit|bye|die)$/.test(word),
    )
  );
}

/** Those of a class and of its bases. Undefined if one of them is out of reach. */
export function destructorsOf(
  { program: { callees, types, frontEnd } }: Analyzer,
  record: ClassInfo,
): Definition[] | undefined {
  const found: Definition[] = [];
  for (const one of [record, ...types.bases(record).map((base) => base.record)]) {
    const destructor = one && callees.destructorOf(one);
    const { bodies = [], declaration } = destructor ?? {};
    if (!one || (bodies.length === 0 && declaration && !frontEnd.signature(declaration).specifiers.has("default")))
      return undefined;
    found.push(...bodies);
  }
  return found;
}

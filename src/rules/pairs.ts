/** Turns the broken contracts of types into faults. */
import type { Analysis, Pair, Pass } from "../analysis/facts.js";
import type { Fault } from "../faults/fault.js";
import { code } from "../faults/wording.js";

/** `say` gets the two names, quoted. */
export type PairCheck = [find: (pass: Pass) => Pair[], say: (subject: string, other: string) => string];

export function faultOfPair(rule: string, pass: Pass, { at, subject, other, steps }: Pair, say: PairCheck[1]): Fault {
  return {
    rule,
    restsOn: ["body"],
    definition: pass.ir.definition,
    pass,
    cause: { kind: "broken-pair" },
    at,
    origin: at,
    subject,
    message: say(code(subject), other.startsWith("~") ? "the destructor" : code(other)),
    trace: steps,
    evidence: [],
  };
}

export function faultsOfPairs(rule: string, { passes }: Analysis, ...checks: PairCheck[]): Fault[] {
  return passes.flatMap((pass) =>
    checks.flatMap(([find, say]) => find(pass).map((pair) => faultOfPair(rule, pass, pair, say))),
  );
}

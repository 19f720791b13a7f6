/** A test for null that the change removed, while the use that it protected is still there. */
import { lostNullTests } from "../../analysis/facts.js";
import { textOf, wordsIn } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code, written } from "../../faults/wording.js";
import { codeOf } from "../../frontend/syntax/code.js";
import { spell } from "../../frontend/syntax/walk.js";
import type { Comparison } from "../rule.js";

/** A change that rewrites more functions than this is a reform, which has thought about its tests. */
const MAX_OTHER_FUNCTIONS = 3;

function testsIn(text: string): string[] {
  return text.match(/\bif\s*\(.*|.*(&&|\|\|).*/g)?.map((line) => line.replace(/\s+/g, "")) ?? [];
}

export const lostTest: Comparison = {
  isConcerned({ head, removed, added }) {
    const before = testsIn(removed);
    const kept = new Set(before.length > 0 ? testsIn(added) : []);
    const lost = before.filter((test) => !kept.has(test)).join("\n");
    const isTested = (name: string): boolean =>
      [`!${name})`, `!${name}|`, `(${name})`, `${name}&&`, `${name}==`, `${name}!=`, `=${name})`].some((test) =>
        lost.includes(test),
      );
    return (
      lost !== "" &&
      head.passes.some(({ hazards }) => hazards.blindUses.some(({ subject }) => isTested(spell(subject))))
    );
  },
  compare({ base, head, isRemoved, isAdded, successorOf, others }) {
    const [before, pass] = [base.passes[0], head.passes[0]];
    if (!before || !pass) return [];
    return lostNullTests(before, pass, isRemoved).flatMap(
      ({ test, statement, reliance: { subject, at }, evidence }): Fault[] => {
        const name = written(subject);
        const after = successorOf(statement);

        const mayHaveMoved = (): boolean =>
          others("head").some((other) => wordsIn(codeOf(other)).includes(head.definition.name));
        // A new comment counts too: `/* never null here */` has answered the question.
        const isRewritten = wordsIn(textOf(after)).some((one) => !wordsIn(textOf(statement)).includes(one));
        if (
          !evidence &&
          (isRewritten ||
            isAdded(head.definition.nameSpan) ||
            others("head").length > MAX_OTHER_FUNCTIONS ||
            mayHaveMoved())
        )
          return [];
        const lost = `${code(name)} is dereferenced, and the test ${code(textOf(test.span))} that came first is gone.`;
        return [
          {
            rule: "null-dereference",
            definition: head.definition,
            pass,
            cause: { kind: "lost-test", before: statement, after },
            isQuestion: !evidence,
            at: at.span,
            origin: at.span,
            subject: name,
            message: evidence ? `${lost} It can still be null.` : `${lost} Can it no longer be null?`,
            trace: [{ span: at.span, note: "It is dereferenced without the test" }],
            evidence: evidence ? [evidence] : [],
            restsOn: ["base"],
          },
        ];
      },
    );
  },
};

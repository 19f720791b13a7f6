/** Says how Tenure reads one function: plainly first, and then in the engine's own terms. */
import { statSync } from "node:fs";
import { UsageError } from "../base/core/errors.js";
import type { Location } from "../base/core/report.js";
import { displayText, lastLineOf, lineOf } from "../base/core/source.js";
import { code } from "../faults/wording.js";
import type { Policy } from "./config/policy.js";
import { describeVerdict } from "./explain-engine.js";
import { type Account, accountsOf } from "./explain-pointers.js";
import { admit, unreadable } from "./findings.js";
import type { Progress } from "./options.js";
import type { Verdict } from "./revision.js";
import { Session } from "./session.js";
import { openWorkspace } from "./workspace.js";

export { describeVerdict };

export interface ExplainOptions {
  config?: string;
  /** Leaves out the IR, the callees' summaries and the rest of the engine's view. */
  isBrief?: boolean;
  onProgress?: (progress: Progress) => void;
}

export function explain({ path, line }: Location, options: ExplainOptions = {}): Promise<string> {
  return Session.run(options, async (session) => {
    const { revision, files, policy } = await openWorkspace(session, [path], options.config);
    if (statSync(path).isDirectory()) throw new UsageError(`${path} is a folder; give a source file and a line`);
    const file = revision.index.file(files[0] ?? "");
    const [skip] = unreadable(path, file?.source);
    if (skip) throw new UsageError(`cannot explain ${path}: ${skip.reason}`);
    const functions = file?.functions() ?? [];
    const definition = functions.find(({ span }) => lineOf(span) <= line && line <= lastLineOf(span));
    if (!definition) throw new UsageError(`no function at ${path}:${line}; give a line inside a function's body`);
    const verdict = revision.examine(definition);
    const paragraphs = [opening(verdict, policy), ...accountsOf(verdict).map(paragraphOf)];
    const hasLessons = paragraphs.some((lines) => lines.some((text) => text.startsWith(ROW)));
    const closing = hasLessons ? [[`Such rows go under \`functions:\` in ${policy.path}.`]] : [];
    const problems = policy.problems.map(
      (problem) => `${problem.path}:${problem.line}: configuration: ${problem.note}`,
    );
    const plain = [problems, ...paragraphs, ...closing]
      .filter((lines) => lines.length > 0)
      .map((lines) => `${lines.join("\n")}\n`)
      .join("\n");
    return displayText(options.isBrief ? plain : `${plain}\n${describeVerdict(verdict)}`);
  });
}

const ROW = "    - ";

function opening({ analysis: { definition, shortfall }, faults }: Verdict, policy: Policy): string[] {
  const name = code(definition.qualifiedName);
  const admitted = admit(faults, policy).admitted.flat();
  const findings = faults.map((fault) => {
    const isOff = policy.settings.rules[fault.rule] === "off";
    const hidden = isOff ? " The configuration turns this rule off." : " A comment in the source silences this.";
    const isSilenced = isOff || admit([fault], policy).suppressed > 0;
    return `  Line ${lineOf(fault.at)}: ${fault.message} [${fault.rule}]${isSilenced ? hidden : ""}`;
  });
  const exclusion = policy.whyExcluded(definition.file.path);
  return [
    faults.length > 0 ? `In ${name}, Tenure finds:` : `Tenure finds no fault in ${name}.`,
    ...new Set(findings),
    ...(admitted[0] ? [`To silence one, write \`// tenure-ignore ${admitted[0].rule}: the reason\` on its line.`] : []),
    ...(shortfall ? [`It was not analysed in full: ${shortfall}.`] : []),
    ...(exclusion ? [`A review passes over this file, which is ${exclusion}.`] : []),
  ];
}

function paragraphOf({ sentences, lessons }: Account): string[] {
  return [
    sentences.join(" "),
    ...lessons.flatMap(({ condition, rows }) => [`  ${condition}:`, ...rows.map((row) => ROW + row)]),
  ];
}

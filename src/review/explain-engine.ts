/** The engine's view of one function: its IR, what it believes of the callees, and what became of each object. */
import {
  REFUSALS,
  showRange,
  showValue,
  WAIVER_REASONS,
  type Acquisition,
  type Case,
  type Pass,
  type Result,
  type Summary,
  type Value,
} from "../analysis/facts.js";
import { uniqueBy } from "../base/core/collections.js";
import { lineOf } from "../base/core/source.js";
import type { Fault } from "../faults/fault.js";
import { code, objectPhrase, written } from "../faults/wording.js";
import type { CallInstruction } from "../frontend/ir/ir.js";
import { printFunction } from "../frontend/ir/print.js";
import type { Verdict } from "./revision.js";

/** A call through a table or another expression has no name, so it goes by what the author wrote. */
export function calleePhrase({ callee, source }: Pick<CallInstruction, "callee" | "source">): string {
  return code(callee.name || written(source.kind === "call" ? source.callee : source));
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [`${title}:`, ...lines.map((line) => `  ${line}`), ""];
}

export function describeVerdict({ analysis, faults }: Verdict): string {
  const passes = analysis.passes.flatMap((pass) => [
    ...section("IR", printFunction(pass.ir).split("\n")),
    ...section(
      "Summaries",
      uniqueBy(
        pass.contracts.map(([, { summary }]) => summary),
        (summary) => summary,
      ).flatMap(describeSummary),
    ),
    ...section("Not followed", [...new Set(pass.contracts.flatMap(describeRefusal))]),
    ...section(
      "Objects",
      pass.acquisitions.map((acquisition) => describeFate(pass, acquisition, faults)),
    ),
    ...section(
      "Assumptions",
      [...pass.presumedExits].map(
        (call) =>
          `line ${lineOf(call.source.span)}: ${calleePhrase(call)} is out of reach and ends a branch that releases memory, so it may never return`,
      ),
    ),
  ]);
  const findings = faults.map(({ rule, at, message }) => `line ${lineOf(at)}: ${rule}: ${message}`);
  return [
    ...passes,
    ...section("Not analysed in full", analysis.shortfall ? [analysis.shortfall] : []),
    ...section("Findings", findings.length > 0 ? findings : ["none"]),
  ].join("\n");
}

function describeRefusal([call, { refusal }]: Pass["contracts"][number]): string[] {
  return refusal ? [`line ${lineOf(call.source.span)}: ${calleePhrase(call)}: ${REFUSALS[refusal]}`] : [];
}

function describeSummary({ definition, parameterNames, cases }: Summary): string[] {
  if (!definition) return [];
  const show = (value: Value): string => showValue(value, parameterNames);
  const showResult = (result: Result): string =>
    result.kind === "owner"
      ? `an owner (${result.acquisition.family})`
      : result.kind === "input"
        ? show(result.value)
        : result.kind === "into"
          ? `part of ${show(result.address.content)}`
          : showRange(result.range);
  const showCase = ({ condition, requires, invalidates, retains, writes, result }: Case): string => {
    const tests = [...condition].filter(([{ kind }]) => kind === "parameter" || kind === "content");
    // Different values can read the same, as all parts of one object do.
    const clauses = new Set([
      `returns ${showResult(result)}`,
      ...requires.map(({ value }) => `uses ${show(value)}`),
      ...[...invalidates.keys()].map((value) => `invalidates ${show(value)}`),
      ...[...retains].map((value) => `may keep ${show(value)}`),
      ...[...writes].map(([address, value]) => `sets ${show(address.content)} to ${showResult(value)}`),
    ]);
    const effects = [...clauses].join(", ");
    const when = tests.map(([value, range]) => `${show(value)} is ${showRange(range)}`).join(", ");
    return when ? `if ${when}: ${effects}` : effects;
  };
  return [
    `${definition.qualifiedName} (${definition.file.path}:${lineOf(definition.nameSpan)})`,
    ...(cases.length === 0 ? ["never returns"] : [...new Set(cases.map(showCase))]).map((line) => `  ${line}`),
  ];
}

function describeFate({ releases, waivers, losses }: Pass, acquisition: Acquisition, faults: Fault[]): string {
  const fates = [
    ...releases
      .filter((event) => event.acquisition === acquisition)
      .map(({ release }) => `released on line ${lineOf(release.source.span)}`),
    ...waivers
      .filter((waiver) => waiver.acquisition === acquisition)
      .map(({ at, reason }) => `let go on line ${lineOf(at)}, where ${WAIVER_REASONS[reason]}`),
    ...losses
      .filter(({ lost, doubt }) => doubt && lost.acquisition === acquisition)
      .flatMap(({ lentTo, doubt }) =>
        lentTo.length > 0
          ? lentTo.map((call) => `given to ${calleePhrase(call)}, which may keep it`)
          : [doubt === "uncertain" ? "made only sometimes" : "overwritten only on a later turn of a loop"],
      ),
    ...faults
      .filter(({ cause }) => "acquisition" in cause && cause.acquisition === acquisition)
      .map(({ rule, at }) => `reported as ${rule} on line ${lineOf(at)}`),
  ];
  return `line ${lineOf(acquisition.source.span)}: ${objectPhrase(acquisition)}: ${[...new Set(fates)].join("; ") || "returned, or held by an owner"}`;
}

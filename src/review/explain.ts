/** Shows how Tenure reads one function: its IR, what it believes of the callees, and what became of each object. */
import { uniqueBy } from "../core/collections.js";
import { UsageError } from "../core/errors.js";
import { type Location } from "../core/report.js";
import { displayText, lastLineOf, lineOf } from "../core/source.js";
import type { Pass } from "../engine/analyze.js";
import { showRange } from "../engine/range.js";
import type { Acquisition } from "../engine/resource.js";
import type { Exit, Result, Summary } from "../engine/summary.js";
import { showValue, type Value } from "../engine/values.js";
import { printFunction } from "../ir/print.js";
import type { Fault } from "../rules/fault.js";
import type { Verdict } from "../rules/revision.js";
import { objectPhrase } from "../rules/wording.js";
import { type Progress } from "./options.js";
import { Session } from "./session.js";
import { openWorkspace } from "./workspace.js";

export function explain({ path, line }: Location, onProgress?: (progress: Progress) => void): Promise<string> {
  return Session.run({ onProgress }, async (session) => {
    const { revision, files } = await openWorkspace(session, [path]);
    const functions = revision.index.file(files[0] ?? "")?.functions() ?? [];
    const definition = functions.find(({ span }) => lineOf(span) <= line && line <= lastLineOf(span));
    if (!definition) throw new UsageError(`no function at ${path}:${line}`);
    return displayText(describeVerdict(revision.examine(definition)));
  });
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [`${title}:`, ...lines.map((line) => `  ${line}`), ""];
}

export function describeVerdict({ analysis, faults }: Verdict): string {
  const passes = analysis.passes.flatMap((pass) => [
    ...section("IR", printFunction(pass.run.ir).split("\n")),
    ...section("Summaries", uniqueBy(pass.run.summaries.values(), (summary) => summary).flatMap(describeSummary)),
    ...section(
      "Objects",
      pass.run.acquired().map((acquisition) => describeFate(pass, acquisition, faults)),
    ),
    ...section(
      "Assumptions",
      [...pass.run.presumedExits].map(
        ({ callee, source }) =>
          `line ${lineOf(source.span)}: \`${callee.name}\` is out of reach and ends a branch that releases memory, so it may never return`,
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

function describeSummary(summary: Summary): string[] {
  const { definition, parameterNames, exits } = summary;
  const show = (value: Value): string => showValue(value, parameterNames);
  const result = (given: Result): string =>
    given.kind === "owner"
      ? `an owner (${given.acquisition.family})`
      : given.kind === "input"
        ? show(given.value)
        : showRange(given.range);
  const exit = ({ result: returned, released, escaped, writes }: Exit): string =>
    [
      `returns ${result(returned)}`,
      ...[...released.keys()].map((value) => `releases ${show(value)}`),
      ...[...escaped].map((value) => `keeps ${show(value)}`),
      ...[...writes].flatMap(([address, written]) =>
        written.kind === "unknown" ? [] : [`sets ${show(address.content)} to ${result(written)}`],
      ),
    ].join(", ");
  const lines = [
    ...new Set(exits.map(exit)),
    ...(exits.length === 0 ? ["never returns"] : []),
    ...[...summary.escaped].map((value) => `may keep ${show(value)}`),
  ];
  return [
    `${definition.qualifiedName} (${definition.file.path}:${lineOf(definition.nameSpan)})`,
    ...lines.map((line) => `  ${line}`),
  ];
}

function describeFate({ run }: Pass, acquisition: Acquisition, faults: Fault[]): string {
  const escape = run.escapes.get(acquisition);
  const fates = [
    ...run.releases
      .filter((event) => event.acquisition === acquisition)
      .map(({ release }) => `released on line ${lineOf(release.source.span)}`),
    ...(escape ? [`let go on line ${lineOf(escape)}, where it is stored or given to code that may keep it`] : []),
    ...run.doubtful
      .filter(({ lost }) => lost.acquisition === acquisition)
      .flatMap(({ lentTo }) =>
        lentTo.length > 0
          ? lentTo.map(({ callee }) => `given to \`${callee.name}\`, which is out of reach`)
          : ["made only sometimes"],
      ),
    ...faults
      .filter(({ cause }) => "acquisition" in cause && cause.acquisition === acquisition)
      .map(({ rule, at }) => `reported as ${rule} on line ${lineOf(at)}`),
  ];
  return `line ${lineOf(acquisition.source.span)}: ${objectPhrase(acquisition)}: ${[...new Set(fates)].join("; ") || "returned, or held by an owner"}`;
}

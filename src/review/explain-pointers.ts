/** What Tenure believes about each pointer of a function, in the author's names, and the row that would teach it otherwise. */
import {
  REFUSALS,
  suggestsRelease,
  WAIVER_REASONS,
  type Acquisition,
  type Pass,
  type Release,
} from "../analysis/facts.js";
import type { Basis } from "../base/core/basis.js";
import { groupBy, uniqueBy } from "../base/core/collections.js";
import { ANY_FAMILY } from "../base/core/model.js";
import { contains, lineOf, type Span } from "../base/core/source.js";
import type { Fault } from "../faults/fault.js";
import { capitalized, code, nameOf, objectPhrase, onLine, releasedPhrase, written } from "../faults/wording.js";
import { type CallInstruction, instructionsOf, type Variable } from "../frontend/ir/ir.js";
import { calleePhrase } from "./explain-engine.js";
import type { Verdict } from "./revision.js";

export interface Account {
  /** As the author writes it. Empty for an object that never got a name. */
  name: string;
  line: number;
  /** Whether it tells who must release the pointer, or how long the pointer is valid. */
  topic: "duty" | "validity";
  sentences: string[];
  lessons: Lesson[];
}

/** Rows for `functions` in the configuration, and when they are right. */
export interface Lesson {
  condition: string;
  rows: string[];
}

const BELIEFS: Record<Basis, string> = {
  configuration: "as the configuration says",
  model: "as its documentation says",
  attribute: "as an attribute on its declaration says",
  body: "as its body shows",
  base: "since the code before the change did so",
  callers: "going by what its other callers do",
  "other-path": "going by another path of this function",
  name: "going by its name",
};

export function accountsOf({ analysis, faults }: Verdict): Account[] {
  const accounts = analysis.passes.flatMap((pass) => [
    ...pass.acquisitions.map((acquisition) => ownedAccount(pass, acquisition, faults)),
    ...releasedAccounts(pass, faults),
    ...unownedAccounts(pass),
    ...disposedAccounts(pass, faults),
    ...presumedAccounts(pass, faults),
  ]);
  // Each #if configuration is a pass of its own, and mostly tells the same story.
  return uniqueBy(accounts, ({ sentences }) => sentences.join()).sort((a, b) => a.line - b.line);
}

function ownedAccount(pass: Pass, acquisition: Acquisition, faults: Fault[]): Account {
  const isIts = (event: { acquisition?: Acquisition | undefined }): boolean => event.acquisition === acquisition;
  const reported = faults.filter(({ cause }) => "acquisition" in cause && isIts(cause));
  const releases = pass.releases.filter(isIts).map(({ release }) => release.source.span);
  const waivers = pass.waivers.filter(isIts);
  const doubted = reported.length > 0 ? [] : pass.losses.filter(({ lost, doubt }) => doubt && isIts(lost));
  const keepers = [
    ...waivers.flatMap(({ at, reason }) => (reason === "unknown-code" || reason === "kept" ? callAt(pass, at) : [])),
    ...doubted.flatMap(({ lentTo }) => lentTo),
  ];
  const fates = [
    ...(releases.length > 0 ? [`It is released on ${lines(releases)}.`] : []),
    ...waivers.map(({ at, reason }) => `Tenure lets it go ${onLine(at)}, where ${WAIVER_REASONS[reason]}.`),
    ...doubted.map(({ lost, lentTo: [call], doubt }) => {
      const excuse = call
        ? `${calleePhrase(call)} may have kept it`
        : doubt === "uncertain"
          ? "the call may have made nothing"
          : "that happens only on a later turn of a loop";
      return `It is not released ${onLine(lost.jump ?? lost.at)}, but ${excuse}, so Tenure says nothing.`;
    }),
    ...keepers.flatMap((call) => whyUnread(pass, call).map((why) => `${unread(call, why)}.`)),
    ...reported.map(reportedAs),
  ];
  return {
    name: nameOf(acquisition),
    topic: "duty",
    line: lineOf(acquisition.source.span),
    sentences: [
      originOf(acquisition),
      ...(fates.length > 0 ? new Set(fates) : ["It is returned, or an owner holds it."]),
    ],
    lessons: distinct([
      ...keepers.filter((call) => isTeachable(pass, call) && !isDisposal(call)).map(onlyBorrows),
      ...reported.flatMap((fault) => lessonsAgainst(pass, fault)),
    ]),
  };
}

function originOf(acquisition: Acquisition): string {
  const { source, by, basis, isCounted } = acquisition;
  const [object, where] = [capitalized(objectPhrase(acquisition)), onLine(source.span)];
  // An object without a name goes by its maker already.
  if (nameOf(acquisition) === "") {
    const duty = isCounted ? "is a reference to drop" : "is the caller's to release";
    return `${object} ${where} ${source.kind === "new" ? "must be deleted" : `${duty}, ${BELIEFS[basis]}`}.`;
  }
  const duty = isCounted ? "gives a reference to drop" : "leaves its release to the caller";
  const belief = source.kind === "new" ? "so it must be deleted" : `which ${duty}, ${BELIEFS[basis]}`;
  return `${object} comes from ${code(by)} ${where}, ${belief}.`;
}

/** Pointers that the function releases and did not make: its parameters, and what they lead to. */
function releasedAccounts(pass: Pass, faults: Fault[]): Account[] {
  const releases = pass.releases.flatMap(({ release, acquisition }) => (acquisition ? [] : [release]));
  return [...groupBy(releases, releasedPhrase)].map(([phrase, group]) => {
    const [{ releaser, pointer, source }] = group as [Release];
    const spans = group.map((release) => release.source.span);
    const reported = faults.filter(
      ({ cause }) => "invalidation" in cause && spans.some((span) => contains(span, cause.invalidation.span)),
    );
    const deed = releaser.isCounted
      ? "loses a reference to"
      : releaser.isDoubtful
        ? "may be released by"
        : "is released by";
    const belief = releaser.basis === "model" ? "" : `, ${BELIEFS[releaser.basis]}`;
    const silence =
      releaser.isCounted || releaser.isDoubtful
        ? "It may live on, so Tenure lets later uses pass."
        : "Tenure sees no use of it after that.";
    return {
      name: written(pointer),
      topic: "validity",
      line: lineOf(source.span),
      sentences: [
        `${capitalized(phrase)} ${deed} ${code(releaser.name)} on ${lines(spans)}${belief}.`,
        ...(reported.length > 0 ? new Set(reported.map(reportedAs)) : [silence]),
      ],
      lessons: distinct(reported.flatMap((fault) => lessonsAgainst(pass, fault))),
    };
  });
}

/** Local pointers that take the result of a project's function, which is not known to make an owner. */
function unownedAccounts(pass: Pass): Account[] {
  return callsOf(pass).flatMap((call) => {
    const { callee, source } = call;
    const holder = holderOf(pass, call);
    const isOwned = pass.acquisitions.some((acquisition) => contains(source.span, acquisition.source.span));
    if (!holder || holder.type.pointers === 0 || isOwned || !isTeachable(pass, call)) return [];
    const isOfHolder = ({ release }: { release: Release }): boolean => written(release.pointer) === holder.name;
    const known = pass.releases.find(isOfHolder)?.release;
    const named = known ? undefined : pass.disposals.find(isOfHolder)?.release;
    const family = known?.releaser.family ?? (named ? callee.name : "malloc");
    const releaser = known?.releaser.name ?? named?.releaser.name ?? "free";
    const [why = "that function's body shows none"] = whyUnread(pass, call);
    return {
      name: holder.name,
      topic: "duty",
      line: lineOf(source.span),
      sentences: [
        `${code(holder.name)} comes from ${code(callee.name)} ${onLine(source.span)}.`,
        `Tenure knows of no duty to release it, since ${why.replace(/^it(?= )/, "that function")}.`,
      ],
      lessons: [
        {
          condition: `If ${code(releaser)} must be called on what ${code(callee.name)} returns`,
          rows: [allocationRow(rowName(call), family), ...(named ? releaseRow(pass, named, family) : [])],
        },
      ],
    };
  });
}

/** Calls that are named like a release, and are not seen to be one. */
function disposedAccounts(pass: Pass, faults: Fault[]): Account[] {
  return callsOf(pass).flatMap((call) => {
    const { source, args } = call;
    // As in `pool_free(pool, item)`, what is released mostly comes last.
    const pointer = args.findLast(({ type }) => type.pointers > 0)?.source;
    const isKnown =
      pass.releases.some(({ release }) => contains(source.span, release.source.span)) ||
      faults.some(({ cause }) => "invalidation" in cause && contains(source.span, cause.invalidation.span));
    if (!pointer || isKnown || !isDisposal(call) || !isTeachable(pass, call)) return [];
    const name = written(pointer);
    const owned = pass.acquisitions.find((acquisition) => nameOf(acquisition) === name);
    const [why = "that function's body shows none"] = whyUnread(pass, call);
    const family = !owned ? "malloc" : owned.family === ANY_FAMILY ? owned.by : owned.family;
    const makers = owned?.family === ANY_FAMILY && !owned.argument ? callAt(pass, owned.source.span) : [];
    const maker = makers.map((made) => allocationRow(rowName(made), family));
    const rows = releaseRow(pass, { source, pointer }, family).flatMap((releaser) => [releaser, ...maker]);
    return {
      name,
      topic: "validity",
      line: lineOf(source.span),
      sentences: [
        `${code(name)} goes to ${code(call.callee.name)} ${onLine(source.span)}.`,
        `Tenure does not take that for a release, since ${why.replace(/^it(?= )/, "that function")}, so it lets later uses pass.`,
      ],
      lessons: rows.length > 0 ? [{ condition: `If ${code(call.callee.name)} releases ${code(name)}`, rows }] : [],
    };
  });
}

/** Findings that rest on a call which is only taken for a release. */
function presumedAccounts(pass: Pass, faults: Fault[]): Account[] {
  return faults.flatMap((fault) => {
    if (fault.pass !== pass || !("invalidation" in fault.cause)) return [];
    const { cause, span, by, subject, basis } = fault.cause.invalidation;
    const isSeen = pass.releases.some(({ release }) => contains(release.source.span, span));
    if (cause !== "release" || !subject || isSeen) return [];
    const name = written(subject);
    const belief = `Tenure takes ${code(by)} ${onLine(span)} to release ${code(name)}, ${BELIEFS[basis]}.`;
    return {
      name,
      topic: "validity",
      line: lineOf(span),
      sentences: [belief, reportedAs(fault)],
      lessons: lessonsAgainst(pass, fault),
    };
  });
}

/** The rows that would make a finding go away, for each belief behind it that comes from the project's own code. */
function lessonsAgainst(pass: Pass, { cause }: Fault): Lesson[] {
  if ("invalidation" in cause && cause.invalidation.cause === "release")
    return callAt(pass, cause.invalidation.span)
      .filter((call) => isTeachable(pass, call))
      .map(onlyBorrows);
  if (cause.kind !== "lost") return [];
  const { acquisition, at } = cause;
  const keepers = callsOf(pass).flatMap((call) => {
    const position = call.args.findIndex(({ source }) => written(source) === nameOf(acquisition));
    const isRelease = pass.releases.some(({ release }) => release.source === call.source);
    if (position < 0 || isRelease || call.source.span.start > at.end || !isTeachable(pass, call)) return [];
    const name = rowName(call);
    return { condition: `If ${code(name)} takes it over`, rows: [row(name, `keeps: [${position}]`)] };
  });
  const makers = callAt(pass, acquisition.source.span)
    .filter((call) => call.source === acquisition.source && isTeachable(pass, call))
    .map(rowName)
    .map((name) => ({
      condition: `If ${code(name)} leaves its caller nothing to release`,
      rows: [row(name, "keeps: []")],
    }));
  return [...keepers, ...makers];
}

function onlyBorrows(call: CallInstruction): Lesson {
  const name = rowName(call);
  return { condition: `If ${code(name)} neither keeps nor releases its arguments`, rows: [row(name, "keeps: []")] };
}

function allocationRow(name: string, family: string): string {
  return row(name, `allocates: { family: ${quoted(family)} }`);
}

function releaseRow(pass: Pass, { source, pointer }: Pick<Release, "source" | "pointer">, family: string): string[] {
  return callAt(pass, source.span).flatMap((call) => {
    const argument = call.args.findIndex((given) => written(given.source) === written(pointer));
    return argument < 0 ? [] : row(rowName(call), `releases: { family: ${quoted(family)}, argument: ${argument} }`);
  });
}

function row(name: string, fields: string): string {
  return `{ name: ${quoted(name)}, ${fields} }`;
}

function quoted(text: string): string {
  return /^(?!(null|true|false)$)[a-z_]\w*$/i.test(text) ? text : JSON.stringify(text);
}

/** A row names a function or a method, and no pointer to one. A library's own row needs no mending. */
function isTeachable({ ir }: Pass, { form, callee, receiver, source }: CallInstruction): boolean {
  if (form !== "function" || callee.model || !/^[a-z_]\w*$/i.test(callee.name)) return false;
  if (receiver) return receiver.type.name !== "" && (callee.declaration !== undefined || callee.bodies.length > 0);
  const locals = instructionsOf(ir).flatMap((step) => (step.kind === "end" ? step.variables : []));
  const isVariable = [...ir.parameters, ...locals].some(({ name }) => name === callee.name);
  return !isVariable && source.kind === "call" && source.callee.kind === "name";
}

function rowName({ callee, receiver }: CallInstruction): string {
  return receiver ? `${receiver.type.name}::${callee.name}` : callee.name;
}

function isDisposal({ callee }: CallInstruction): boolean {
  return suggestsRelease(callee.name);
}

function callsOf({ contracts }: Pass): CallInstruction[] {
  return [...new Set(contracts.map(([call]) => call))];
}

/** The innermost call around `span`, if any. */
function callAt(pass: Pass, span: Span): CallInstruction[] {
  const length = ({ source }: CallInstruction): number => source.span.end - source.span.start;
  const around = callsOf(pass).filter(({ source }) => contains(source.span, span));
  return around.sort((a, b) => length(a) - length(b)).slice(0, 1);
}

/** Why no path read the callee's body, if none did. */
function whyUnread({ contracts }: Pass, call: CallInstruction): string[] {
  const refusals = contracts.flatMap(([other, { refusal }]) => (other === call ? [refusal] : []));
  return refusals[0] && !refusals.includes(undefined) ? [REFUSALS[refusals[0]]] : [];
}

function unread(call: CallInstruction, why: string): string {
  return `${calleePhrase(call)} is not followed, since ${why}`;
}

/** The local variable that takes a call's result, at once or by way of a temporary. */
function holderOf({ ir }: Pass, { result }: CallInstruction): Variable | undefined {
  if (result?.kind !== "variable") return undefined;
  if (result.variable.role !== "temporary") return result.variable.role === "result" ? undefined : result.variable;
  for (const step of instructionsOf(ir)) {
    if (step.kind !== "assign" || step.target.kind !== "variable" || step.value.kind !== "load") continue;
    const { address } = step.value;
    const { variable } = step.target;
    if (address.kind === "variable" && address.variable === result.variable && variable.role === "local")
      return variable;
  }
  return undefined;
}

function reportedAs({ rule, at }: Fault): string {
  return `Tenure reports it as ${code(rule)} ${onLine(at)}.`;
}

function lines(spans: Span[]): string {
  const numbers = [...new Set(spans.map(lineOf))].sort((a, b) => a - b).map(String);
  return `line${numbers.length > 1 ? "s" : ""} ${new Intl.ListFormat("en-GB").format(numbers)}`;
}

function distinct(lessons: Lesson[]): Lesson[] {
  return uniqueBy(lessons, ({ condition }) => condition);
}

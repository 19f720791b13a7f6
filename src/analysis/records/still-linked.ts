/** An object that is released while a list or a table still has it. */
import { cached, groupBy, uniqueBy } from "../../base/core/collections.js";
import { countScanned } from "../../base/core/scanning.js";
import type { Span } from "../../base/core/source.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callsOf, instructionsOf, operandsOf, type Instruction, type Variable } from "../../frontend/ir/ir.js";
import type { ClassInfo } from "../../frontend/sema/class-info.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import { codeOfFile } from "../../frontend/syntax/code.js";
import type { Pass } from "../analyze.js";
import { variableIn } from "../contracts/release-hints.js";
import { invalidated } from "../domain/object-state.js";
import { ANY } from "../domain/range.js";
import { linkFields, linksOf, linksOfResult, type Link } from "./links.js";
import type { Pair } from "./pair.js";
import { mayReach } from "./reach.js";
import { replay } from "./replay.js";
import { mayUnlink, namesList } from "./unlinks.js";

const MAX_CALLER_FILES = 8;
const MAX_MAKERS = 4;

export interface WholeRelease {
  step: Instruction;
  span: Span;
  variable: Variable;
  record: ClassInfo;
}

/** The releases of a struct that a variable points to. */
export function wholeReleases({ ir, releases }: Pass): WholeRelease[] {
  const certain = releases.filter(
    ({ release: { part, releaser } }) => !part && !releaser.isCounted && !releaser.isDoubtful,
  );
  const bySource = groupBy(certain, ({ release }) => release.source);
  return instructionsOf(ir).flatMap((step) => {
    if (step.kind !== "call" && step.kind !== "delete") return [];
    const pointers = bySource.get(step.source)?.map(({ release }) => release.pointer) ?? [];
    const given = (step.kind === "call" ? step.args : [step.pointer]).find(({ source }) =>
      pointers.includes(source),
    )?.value;
    const variable = given?.kind === "load" ? variableIn(given) : undefined;
    const record = variable?.type.pointers === 1 ? variable.type.record : undefined;
    return variable && record ? [{ step, span: step.source.span, variable, record }] : [];
  });
}

export function releasedWhileLinked(pass: Pass): Pair[] {
  const isReported = ({ span }: WholeRelease): boolean =>
    pass.incidents.some((one) => "invalidation" in one && one.invalidation.span === span);
  const all = wholeReleases(pass).filter((release) => !isReported(release));
  return uniqueBy(all, ({ variable }) => variable).flatMap((first) => {
    const releases = all.filter(({ variable }) => variable === first.variable);
    const links = linksOf(pass.analyzer, pass.ir, first.variable);
    return links.length > 0 ? onPaths(pass, first.variable, links, releases) : byContract(pass, first);
  });
}

function pairOf({ span, variable }: WholeRelease, link: Link): Pair {
  const [list = ""] = link.names;
  const steps = [
    { span: link.span, note: `It is in \`${list}\`` },
    { span, note: "It is released, and nothing takes it out" },
  ];
  return { at: span, subject: variable.name, other: list, steps };
}

/** Follows each link along the paths. The mark is an invalid object, so paths with and without it stay apart. */
function onPaths(pass: Pass, variable: Variable, links: Link[], releases: WholeRelease[]): Pair[] {
  const { analyzer, ir } = pass;
  const found: Pair[] = [];
  const steps = instructionsOf(ir);
  const marks = links.map((link, at) => {
    const known = new Map<Instruction, boolean>();
    const unlinks = (step: Instruction): boolean =>
      cached(known, step, () => mayUnlink(analyzer, step, variable, link.names));
    const invalidation = { cause: "move", span: link.span, by: "", basis: "body", evidence: [] } as const;
    return {
      link,
      unlinks,
      value: analyzer.values.make("symbol", `#linked ${at}`, ANY),
      mark: invalidated({ ...invalidation, evidence: [] }),
    };
  });
  const releaseAt = new Map(releases.map((release) => [release.step, release]));
  const everyRelease = wholeReleases(pass);
  replay(pass, (state, step) => {
    const release = releaseAt.get(step);
    countScanned(marks.length + (release ? steps.length : 0));
    for (const { link, unlinks, value, mark } of marks) {
      if (step === link.step) state.objects.set(value, mark);
      else if (!state.objects.has(value) || isSameStatement(step, link.step)) continue;
      else if (
        (step.kind === "assign" && step.target.kind === "variable" && step.target.variable === variable) ||
        unlinks(step)
      )
        state.objects.delete(value);
      else if (release && state.truth(state.peek(state.frame.addressOf(variable))) !== false) {
        const later = steps.slice(steps.indexOf(step) + 1);
        const isListGone = everyRelease.some(
          (other) => other.variable === link.holder && other.span.start < release.span.start,
        );
        if (!isListGone && !isTidiedAfter(link, later, unlinks)) found.push(pairOf(release, link));
      }
    }
  });
  return uniqueBy(found, ({ at }) => at.start);
}

/** A macro links in several steps, and a maker's result is assigned in a step of its own. */
function isSameStatement(step: Instruction, link: Instruction): boolean {
  if (step.kind !== "assign") return false;
  if (link.kind === "call")
    return variableIn(link.result) !== undefined && variableIn(step.value) === variableIn(link.result);
  return link.kind === "assign" && link.span.macro !== undefined && step.span.start === link.span.start;
}

/** The entry may be erased by its key afterwards, and a list that ends in this function may never be walked again. */
function isTidiedAfter({ holder }: Link, later: Instruction[], unlinks: (step: Instruction) => boolean): boolean {
  const takesHolder = (step: Instruction): boolean =>
    operandsOf(step).some((operand) => variableIn(operand) === holder);
  if (holder?.role === "local" && (holder.type.pointers === 0 || later.some(takesHolder))) return true;
  const end = later.findIndex((step) => step.kind === "end" && step.departure === "return");
  return later.slice(0, end < 0 ? undefined : end + 1).some(unlinks);
}

/** A function that nothing calls by name frees its argument, and every maker of that type links what it makes. */
function byContract(pass: Pass, release: WholeRelease): Pair[] {
  const { program, ir } = pass;
  if (release.variable.role !== "parameter" || ir.isLambda || linkFields(program, release.record).length === 0)
    return [];
  const isNamedElsewhere = codeOfFile(ir.definition.file.source).split(ir.definition.name).length > 2;
  if (isNamedElsewhere || callersOf(program, ir.definition.name, MAX_CALLER_FILES).length > 0) return [];
  return leftLinked(pass, release);
}

/** Whether every maker of the type links its object, and neither this function nor a caller unlinks it. */
function leftLinked({ analyzer, program, ir }: Pass, release: WholeRelease): Pair[] {
  const { record, variable } = release;
  const { types, frontEnd } = program;
  const makes = (candidate: Definition): boolean =>
    frontEnd.signature(candidate).returns.name !== "void" &&
    types.resolve(frontEnd.signature(candidate).returns, types.contextOf(candidate)).record === record &&
    analyzer.footprints.allocates(candidate);
  const makers = [...new Set([ir.definition.file, record.definition.file])]
    .flatMap((file) => file.functions())
    .filter((candidate) => mentions(candidate, variable.type.name) || mentions(candidate, record.name))
    .filter(makes);
  const links = makers.slice(0, MAX_MAKERS).map((maker) => {
    const body = analyzer.lowerCallee(maker);
    return typeof body === "string" ? undefined : linksOfResult(analyzer, body)[0];
  });
  const [link] = links;
  if (!link || links.includes(undefined)) return [];
  return isUnlinkedAround({ analyzer, program, ir }, variable, link.names, makers) ? [] : [pairOf(release, link)];
}

export function isUnlinkedAround(
  { analyzer, program, ir }: Pick<Pass, "analyzer" | "program" | "ir">,
  variable: Variable,
  list: string[],
  makers: Definition[] = [],
): boolean {
  const callers = callersOf(program, ir.definition.name, MAX_CALLER_FILES).filter((caller) => !makers.includes(caller));
  const touches = (body: Definition): boolean =>
    body !== ir.definition && !makers.includes(body) && namesList(analyzer, body, variable.type, list);
  return (
    instructionsOf(ir).some((step) => mayUnlink(analyzer, step, variable, list)) ||
    callsOf(ir).some(({ callee }) => callee.name === "") ||
    (callers.length > 0 && callers.every((caller) => mayReach(analyzer, [caller], touches)))
  );
}

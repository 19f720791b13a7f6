import type { Evidence, Overrun, Pass } from "../../analysis/facts.js";
import { textOf, type Span } from "../../base/core/source.js";
import type { Fault } from "../../faults/fault.js";
import { code, onLine, optional, written } from "../../faults/wording.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { calleeName } from "../../frontend/syntax/walk.js";

type Because<Reason> = Extract<Overrun, { reason: Reason }>;

interface Wording {
  subject: string;
  message: string;
  /** The steps ahead of the access. */
  trace: Evidence[];
}

function quoted(span: Span): string {
  return code(textOf(span));
}

/** A subscript as it is written, or a call by its name. */
function doerOf(at: Expression): string {
  return at.kind === "call" && at.callee.kind === "name"
    ? code(at.span.macro ?? calleeName(at.callee))
    : quoted(at.span);
}

function counted(number: number, unit: string): string {
  return `${number} ${unit}${number === 1 ? "" : "s"}`;
}

function excessWording({ access, excess, at }: Because<"excess">): Wording {
  const { how, side, by, storage, room, guard } = excess;
  const unit = access.call ? "byte" : "element";
  const isWide = /^w|^v?sw/.test(at.kind === "call" ? calleeName(at.callee) : "");
  const place =
    storage.kind === "block" && storage.span ? `the block from ${quoted(storage.span)}` : code(storage.name);
  const holds = room === undefined ? "" : `, which holds ${counted(room, isWide ? "character" : unit)}`;
  const verb = access.isWrite ? "write" : storage.kind === "container" ? "reach" : "read";
  const does = how === "certain" && !access.isLimit ? (verb === "reach" ? "reaches" : `${verb}s`) : `can ${verb}`;
  const far = by === undefined ? "" : `${counted(by, isWide ? "character" : unit)} `;
  const where = side === "start" ? `before the start of ${place}` : `${far}past the end of ${place}${holds}`;
  const why =
    how === "units"
      ? " Its size counts elements as bytes."
      : how === "allowed" && guard
        ? ` ${guard.kind === "call" ? `The result of ${doerOf(guard)}` : `The test ${quoted(guard.span)}`} ${onLine(guard.span)} allows that.`
        : "";
  return {
    subject:
      storage.kind === "block"
        ? written(access.source.kind === "index" ? access.source.object : access.source)
        : storage.name,
    message: `${doerOf(at)} ${does} ${where}.${why}`,
    trace: [
      ...optional(storage.span, (span) => ({
        span,
        note: storage.kind === "block" ? "The block gets its size" : `${place} is declared`,
      })),
      ...optional(guard, ({ span }) => ({ span, note: "This sets the limit" })),
    ],
  };
}

function suspectWording({ subject, from: { flaw, kind, span, call }, at }: Because<"suspect">): Wording {
  const name = code(written(subject));
  const line = onLine(span);
  const source = `the result of ${call ? doerOf(call.source) : ""} ${line}`;
  const isFormatted = call?.callee.model?.returnsLength?.kind === "wanted";
  const [message, note] =
    flaw === "short"
      ? kind === "test"
        ? [
            `${doerOf(at)} needs an element that ${name} lacks where ${quoted(span)} ${line} has found it too short.`,
            "It is too short on one side of this test",
          ]
        : [`${doerOf(at)} needs an element, but ${name} is left empty ${line}.`, "It is empty from here on"]
      : flaw === "unbounded"
        ? isFormatted
          ? [
              `${doerOf(at)} relies on ${name}, which holds ${source}. That is the length that was wanted, and can exceed the buffer.`,
              "This gives the length before truncation",
            ]
          : [`${doerOf(at)} relies on ${name}, which holds ${source} and has no upper limit.`, "This gives any number"]
        : kind === "result"
          ? [
              `${doerOf(at)} relies on ${name}, which holds ${source} and may be negative.`,
              "This may give a negative number",
            ]
          : kind === "test"
            ? [
                `${doerOf(at)} lies ${flaw === "high" ? "past the end" : "before the start"} on one side of the test ${quoted(span)} ${line}.`,
                `${name} is too ${flaw} on one side of this test`,
              ]
            : [`${doerOf(at)} lies before the start, since ${name} is left at -1 ${line}.`, "It is -1 from here on"];
  return { subject: written(subject), message, trace: [{ span, note }] };
}

function misfitWording({ misfit: { what, at, subject, size } }: Because<"misfit">): Wording {
  const name = code(written(subject));
  const amount = size ? quoted(size.span) : "";
  const messages = {
    "pointer-size": `${doerOf(at)} is given ${amount}, which is the size of the pointer and not of what ${name} points to.`,
    "holder-size": `${doerOf(at)} is given ${amount}, which is the size of the whole struct and not of ${name}.`,
    allocation: `${name} gets a block that is sized by ${amount}, which is not the size of what it points to.`,
    "source-limit": `${doerOf(at)} is limited by ${amount}, the length of its source, so nothing keeps it inside ${name}.`,
    wider: `${quoted(subject.span)} passes a variable as one of a wider type, so ${doerOf(at)} reaches past its end.`,
    end: `${name} lies past the last element, and is dereferenced.`,
  };
  return { subject: written(subject), message: messages[what], trace: [] };
}

function wordingOf(overrun: Overrun): Wording {
  const { at, origin } = overrun;
  switch (overrun.reason) {
    case "excess":
      return excessWording(overrun);
    case "suspect":
      return suspectWording(overrun);
    case "misfit":
      return misfitWording(overrun);
    case "callee": {
      const { storage, buffer } = overrun.handover;
      const place =
        storage.kind === "block" && storage.span ? `the block from ${quoted(storage.span)}` : code(storage.name);
      return {
        subject: storage.name,
        message: `${doerOf(at)} makes an access out of bounds when it is given ${place}, which holds ${counted(buffer?.length ?? 0, "element")}.`,
        trace: optional(storage.span, (span) => ({ span, note: "It gets its size" })),
      };
    }
    case "late-guard":
      return {
        subject: written(overrun.subject),
        message: `${doerOf(at)} comes before the test ${quoted(origin)} ${onLine(origin)}, which is meant to keep it in bounds.`,
        trace: [{ span: origin, note: "Only here is the index tested" }],
      };
    case "uncounted":
      return {
        subject: overrun.storage.name,
        message: `${doerOf(at)} is written for as long as the text goes on, and nothing compares the index with the size of ${code(overrun.storage.name)}.`,
        trace: [{ span: origin, note: "Only the text ends this loop" }],
      };
  }
}

export function faultOf(pass: Pass, overrun: Overrun): Fault {
  const { subject, message, trace } = wordingOf(overrun);
  const { at, origin, basis } = overrun;
  const steps = [...trace, { span: at.span, note: "It is out of bounds" }];
  return {
    rule: "out-of-bounds",
    definition: pass.ir.definition,
    pass,
    cause: overrun,
    at: at.span,
    origin,
    subject,
    message,
    trace: overrun.reason === "late-guard" ? steps.toReversed() : steps,
    evidence: overrun.reason === "callee" ? [overrun.access] : [],
    restsOn: [basis],
  };
}

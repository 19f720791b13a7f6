/** Words the fault of work that outlives what it was lent, which reads alike whatever ended the lender. */
import type { Incident } from "../analysis/facts.js";
import type { Fault } from "./fault.js";
import { capitalized, code, onLine, optional, written } from "./wording.js";

type Outlived = Extract<Incident, { kind: "outlived" }>;

export function describeOutlived(
  incident: Outlived,
): Pick<Fault, "at" | "origin" | "subject" | "message" | "trace" | "evidence"> {
  const { loan, invalidation } = incident;
  const { source } = loan;
  const { cause, owner, by, span } = invalidation;
  const temporary = cause === "temporary" ? owner?.source : undefined;
  const subject = cause === "scope" ? by : written(invalidation.subject ?? temporary ?? source);
  const lender = temporary?.kind === "lambda" ? "the lambda" : code(subject);
  return {
    at: source.span,
    origin: source.span,
    subject,
    message: messageOf(incident, lender),
    trace: [
      {
        span: source.span,
        note: source.kind === "lambda" ? `The lambda refers to ${lender}` : `${capitalized(lender)} is lent`,
      },
      { span, note: `${capitalized(lender)} ${cause === "release" ? "is released" : "ends"}` },
      ...optional(loan.resumedAt, (span) => ({ span, note: "The coroutine is resumed" })),
    ],
    evidence: [...loan.evidence, ...invalidation.evidence],
  };
}

function messageOf({ loan, invalidation: { cause, span } }: Outlived, lender: string): string {
  const { source, call, manner, until } = loan;
  if (manner === "abandoned")
    return `If one task throws, \`get\` ${onLine(span)} leaves the function while the others still refer to ${lender}.`;
  const { callee, receiver } = call;
  const taker = code(callee.name === "operator=" && receiver ? written(receiver.source) : callee.name);
  const isCapture = source.kind === "lambda";
  const given = isCapture ? "this lambda" : code(written(source));
  const deferral =
    manner === "coroutine"
      ? `${callee.name ? `The coroutine ${taker}` : "This coroutine"} goes on after its call returns`
      : manner === "continuation"
        ? isCapture
          ? "This lambda runs once a future is ready"
          : `${taker} uses ${given} once a future is ready`
        : manner === "running" || until.length > 0
          ? `${manner === "running" ? "A thread" : taker} goes on using ${given}`
          : `${taker} keeps ${given} for later`;
  const end =
    cause === "temporary"
      ? "is a temporary that ends with the statement"
      : `${cause === "scope" ? "goes out of scope" : "is released"} ${onLine(span)}`;
  const link = isCapture ? `it refers to ${lender}, which` : lender;
  return `${deferral}, but ${link} ${end}${until[0] ? ` with no ${code(until[0])} in between` : ""}.`;
}

/** Words the fault of work that outlives what it was lent, which reads alike whatever ended the lender. */
import type { Incident } from "../analysis/facts.js";
import type { Fault } from "./fault.js";
import { code, onLine, written } from "./wording.js";

type Outlived = Extract<Incident, { kind: "outlived" }>;

export function describeOutlived({
  loan,
  invalidation,
}: Outlived): Pick<Fault, "at" | "origin" | "subject" | "message" | "trace" | "evidence"> {
  const { source, call, manner, until } = loan;
  const { cause, owner, by, span } = invalidation;
  const subject = written(invalidation.subject ?? (cause === "temporary" && owner?.source ? owner.source : source));
  const lender = code(cause === "scope" ? by : subject);
  const taker = call.callee.name === "operator=" && call.receiver ? written(call.receiver.source) : call.callee.name;
  const isCapture = source.kind === "lambda";
  const what = isCapture ? "this lambda" : code(written(source));
  const deferral =
    manner === "continuation"
      ? `${isCapture ? "This lambda" : what} is used when its future is ready`
      : manner === "running" || until.length > 0
        ? `${code(taker)} goes on using ${what} after it returns`
        : `${code(taker)} keeps ${what} for later`;
  const end =
    cause === "scope"
      ? `goes out of scope ${onLine(span)}`
      : cause === "temporary"
        ? "is a temporary that ends with the statement"
        : `is released ${onLine(span)}`;
  const link = isCapture ? `it refers to ${lender}, which` : lender;
  return {
    at: source.span,
    origin: source.span,
    subject: cause === "scope" ? by : subject,
    message: `${deferral}, but ${link} ${end}${until[0] ? ` with no ${code(until[0])} in between` : ""}.`,
    trace: [
      { span: source.span, note: isCapture ? `The lambda refers to ${lender}` : `${lender} is lent` },
      { span, note: `${lender} ${cause === "release" ? "is released" : "ends"}` },
    ],
    evidence: [...loan.evidence, ...invalidation.evidence],
  };
}

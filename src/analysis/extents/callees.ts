/** Follows a buffer of a known size into the callee that it is handed to. */
import type { Definition } from "../../frontend/index/definition.js";
import type { Program } from "../../frontend/sema/program.js";
import { bodyCodeOf, codeIn, tokenCountOf } from "../../frontend/syntax/code.js";
import { query } from "../../queries/query.js";
import { Analyzer } from "../analyzer.js";
import type { Evidence } from "../domain/events.js";
import { Lookout } from "../hazards/lookout.js";
import { nodesAround } from "../hazards/verdict.js";
import type { Handover, SupposedBuffer } from "./handovers.js";
import { isBranching, pathOverrunsOf } from "./path-overruns.js";

const MAX_TOKENS = 550;

const overrunIn = query(
  "overrun parameter",
  (program: Program, definition: Definition, buffer: SupposedBuffer): Evidence | undefined => {
    const analyzer = new Analyzer(program);
    const ir = analyzer.lowerCallee(definition);
    const syntax = program.frontEnd.syntax(definition);
    if (typeof ir === "string" || !syntax) return undefined;
    const lookout = new Lookout(ir, { buffer });
    if (analyzer.observe(ir, lookout).shortfall !== undefined) return undefined;
    const name = ir.parameters[buffer.position + Number(ir.hasReceiver)]?.name ?? "";
    const overrun = pathOverrunsOf({ analyzer, syntax, ir, hazards: lookout.hazards }).find((one) => {
      const { span } = one.at;
      const isOfBuffer =
        one.reason === "excess"
          ? one.excess.storage.kind === "parameter" || buffer.text !== undefined
          : one.reason === "suspect" && one.from.flaw === "high";
      // What a callee does only sometimes may depend on the arguments that are not known.
      return (
        isOfBuffer &&
        new RegExp(`\\b${name}\\b`).test(codeIn(definition, span)) &&
        !nodesAround(syntax, span).some(isBranching)
      );
    });
    return overrun && { span: overrun.at.span, note: `\`${definition.name}\` makes the access` };
  },
  { key: (_, buffer) => JSON.stringify(buffer) },
);

/** Where the callee leaves the buffer, if it does. */
export function overrunInCallee(program: Program, { call, buffer }: Handover): Evidence | undefined {
  const [body, other] = call.callee.bodies;
  if (!body || other || call.callee.hasVariants || !buffer || tokenCountOf(body) > MAX_TOKENS) return undefined;
  const name = program.frontEnd.signature(body).parameters[buffer.position]?.name ?? "";
  const access = new RegExp(`\\b${name}\\[(?!0\\])|\\b(w?mem|str|wcs|v?s[nw]printf|f?read)\\w*\\([^;]*\\b${name}\\b`);
  const text = bodyCodeOf(body);
  return /^\w+$/.test(name) && access.test(text) ? overrunIn(program, body, buffer) : undefined;
}

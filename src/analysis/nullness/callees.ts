/** Whether a callee reads through an argument whatever else it is given. */
import type { Definition } from "../../frontend/index/definition.js";
import type { Program } from "../../frontend/sema/program.js";
import { bodyCodeOf, tokenCountOf } from "../../frontend/syntax/code.js";
import { query } from "../../queries/query.js";
import { Analyzer } from "../analyzer.js";
import type { Evidence } from "../domain/events.js";
import type { Reliance } from "../domain/observed.js";
import { Lookout } from "../hazards/lookout.js";
import { faultyArrivals, isAsserted } from "../hazards/verdict.js";

/** Wrappers that a null pointer is followed through. */
const MAX_DEPTH = 3;
const MAX_TOKENS = 1200;

export interface Harm {
  /** From the callee to the access. Empty where the access is the reliance itself. */
  evidence: Evidence[];
  /** A callee asserts that the pointer is not null. */
  isAsserted: boolean;
}

const DIRECT: Harm = { evidence: [], isAsserted: false };

const harmIn = query(
  "dereferenced parameter",
  (program: Program, definition: Definition, position: number, depth: number): Harm | undefined => {
    const analyzer = new Analyzer(program);
    const ir = analyzer.lowerCallee(definition);
    if (typeof ir === "string") return undefined;
    const lookout = new Lookout(ir, { nullParameter: position + Number(ir.hasReceiver) });
    if (analyzer.observe(ir, lookout).shortfall !== undefined) return undefined;
    const lead = lookout.hazards.leads.find(({ origin }) => origin.kind === "parameter");
    const [first] = lead
      ? faultyArrivals(lead, ({ reliance }) => harmOf(program, reliance, depth - 1) !== undefined)
      : [];
    const inner = first && harmOf(program, first.reliance, depth - 1);
    if (!first || !inner) return undefined;
    const { subject, at, passed } = first.reliance;
    const note = `\`${definition.name}\` ${passed ? `passes it to \`${passed.call.callee.name}\`` : "reads through it"}`;
    return {
      evidence: [{ span: at.span, note }, ...inner.evidence],
      isAsserted: inner.isAsserted || isAsserted(definition, subject, at.span),
    };
  },
  { key: (_, position, depth) => `${position} ${depth}` },
);

/** Undefined unless a null pointer is sure to be read through. */
export function harmOf(program: Program, { passed }: Reliance, depth = MAX_DEPTH): Harm | undefined {
  if (!passed || passed.call.callee.model) return DIRECT;
  const { call, argument } = passed;
  const { bodies, hasOtherBodies, hasVariants } = call.callee;
  const position = call.args.indexOf(argument);
  const isLiteral = argument.value.kind === "constant";
  if (
    depth <= 0 ||
    hasOtherBodies ||
    hasVariants ||
    !bodies.every((body) => mayHarm(program, body, position, isLiteral))
  )
    return undefined;
  const harms = bodies.map((body) => harmIn(program, body, position, depth));
  return harms.includes(undefined) ? undefined : harms[0];
}

/** Most bodies that are given null test for it, and their text shows that without a parse. */
function mayHarm(program: Program, body: Definition, position: number, isLiteral: boolean): boolean {
  if (tokenCountOf(body) > MAX_TOKENS) return false;
  const { name, type } = program.frontEnd.signature(body).parameters[position] ?? {};
  if (!name || !/^\w+$/.test(name) || type?.reference) return false;
  const text = bodyCodeOf(body).replace(/\b\w*assert\w*\([^;]*;/gi, "");
  if (new RegExp(`return\\w*\\([^;]*\\b${name}\\b`, "i").test(text.replace(/\breturn\b/g, ""))) return false;
  const alone = `(?<![\\w.*]|->)${name}\\b(?!(->|\\[|\\.))`;
  if (new RegExp(`!${alone}|${alone}(\\?|&&|[=!]=)|[=!]=${alone}|(if\\(|&&)${alone}`).test(text)) return false;
  const direct = `\\b${name}(->|\\[)|\\*${name}\\b|\\b(str|mem)\\w+\\([^;]*\\b${name}\\b`;
  return new RegExp(isLiteral ? direct : `\\b${name}\\b`).test(text);
}

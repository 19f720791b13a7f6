/** A generated program as a tree, which can be rewritten before it is printed. */
import type { Language } from "../harm/draft.js";

export type Statement =
  | string
  | { kind: "if"; test: string; body: Statement[]; otherwise: Statement[] }
  | { kind: "loop"; head: string; body: Statement[] };

export interface Variable {
  type: string;
  name: string;
  /** Present for an array. */
  length?: number;
}

export interface Routine {
  name: string;
  returns: string;
  parameters: Variable[];
  /** They start as zero. */
  locals: Variable[];
  body: Statement[];
}

export interface Fault {
  /** What was done wrong, in a few words. */
  mistake: string;
  /** The allocation, the release or the use that is at fault lies in a callee. */
  crossesCall: boolean;
}

/** In all of its text, `$` stands for a prefix that no other program has. */
export interface HeapProgram {
  name: string;
  language: Language;
  /** Each calls only those before it. */
  callees: Routine[];
  root: Routine;
  /** How many bits of the root's `flags` are tested. */
  flags: number;
  fault: Fault | undefined;
}

export const ITEM = "struct $item *";
export const BOX = "struct $box *";

const PRELUDE = `#include <stdlib.h>
#include <string.h>

struct $item { int value, state, users; struct $item *child; };
struct $box { struct $item *head, *tail, *slots[2]; struct $box *inner; };
static struct $item *$current;
int $ask(void);
`;

export function when(test: string, body: Statement[], otherwise: Statement[] = []): Statement {
  return { kind: "if", test, body, otherwise };
}

export function loop(head: string, body: Statement[]): Statement {
  return { kind: "loop", head, body };
}

export function fileOf({ name, language }: HeapProgram): string {
  return `${name}.${language}`;
}

export function sourceOf({ name, callees, root }: HeapProgram): string {
  return [PRELUDE, ...callees.map((callee) => `static ${textOf(callee)}`), textOf(root)]
    .join("\n")
    .replaceAll("$", `${name}_`);
}

export function textOf({ name, returns, parameters, locals, body }: Routine): string {
  const declarations = locals.map((local) => {
    const zero = local.length || /^struct.*\w$/.test(local.type) ? "{0}" : local.type.endsWith("*") ? "NULL" : "0";
    return `${declarationOf(local)} = ${zero};`;
  });
  const head = `${declarationOf({ type: returns, name })}(${parameters.map(declarationOf).join(", ") || "void"})`;
  return [`${head} {`, ...linesOf([...declarations, ...body]), "}\n"].join("\n");
}

function declarationOf({ type, name, length }: Variable): string {
  return `${type}${type.endsWith("*") ? "" : " "}${name}${length ? `[${length}]` : ""}`;
}

export function linesOf(block: Statement[]): string[] {
  return block
    .flatMap((statement) => {
      if (typeof statement === "string") return [statement];
      if (statement.kind === "loop") return [`${statement.head} {`, ...linesOf(statement.body), "}"];
      const { test, body, otherwise } = statement;
      return [
        `if (${test}) {`,
        ...linesOf(body),
        ...(otherwise.length ? ["} else {", ...linesOf(otherwise)] : []),
        "}",
      ];
    })
    .map((line) => `  ${line}`);
}

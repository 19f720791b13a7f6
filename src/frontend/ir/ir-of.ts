import { query } from "../../queries/query.js";
import type { Definition } from "../index/definition.js";
import type { Program } from "../sema/program.js";
import type { FunctionSyntax } from "../syntax/ast.js";
import type { Configuration } from "../syntax/conditions.js";
import type { FunctionIR } from "./ir.js";
import { lowerFunction } from "./lower-function.js";

/** The IR comes with the tree that it points into. A function without a whole tree has none. */
type Outcome = { syntax: FunctionSyntax; ir: FunctionIR } | { syntax: FunctionSyntax | undefined; ir: undefined };

const lower = query(
  "IR",
  (program: Program, definition: Definition, configuration: Configuration): Outcome => {
    const syntax = program.frontEnd.syntax(definition, configuration);
    return syntax && !syntax.damage
      ? { syntax, ir: lowerFunction(program, definition, syntax) }
      : { syntax, ir: undefined };
  },
  { key: (_, { key }) => key, weight: ({ ir }) => ir?.blocks.length ?? 0 },
);

/** May throw `LimitExceeded`. */
export function irOf(
  program: Program,
  definition: Definition,
  configuration = program.frontEnd.configurationOf(definition),
): Outcome {
  return lower(program, definition, configuration);
}

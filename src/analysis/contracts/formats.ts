import type { CallInstruction } from "../../frontend/ir/ir.js";
import { withoutCasts } from "../../frontend/syntax/walk.js";

/** Whether the argument at `position` goes to a `printf`-like format. */
export function isFormatted({ callee, args }: Pick<CallInstruction, "callee" | "args">, position: number): boolean {
  const { signature, model } = callee;
  if (signature && (!signature.isVariadic || position < signature.parameters.length)) return false;
  if (signature?.parameters.some(({ name }) => /fmt|format/i.test(name)) || model?.name.includes("printf")) return true;
  return args.slice(0, position).some(({ source }) => {
    const plain = withoutCasts(source);
    return plain.kind === "string" && plain.text.includes("%");
  });
}

/** What holds of any container, also where its class is out of reach or a template's parameter. */
import type { CallInstruction } from "../../frontend/ir/ir.js";
import { categoryOf } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { calleeName, spell, walk } from "../../frontend/syntax/walk.js";
import { invalidated } from "../domain/object-state.js";
import type { State } from "../domain/state.js";

/** After `it = c.find(key); c.erase(it)`, the iterator is spent. */
export function spendErasedIterator(state: State, { callee, receiver, args, source }: CallInstruction): void {
  const [{ address } = { address: undefined }, other] = args;
  if (callee.name !== "erase" || callee.declaration || !receiver || other || address?.kind !== "variable") return;
  const { variable } = address;
  if (categoryOf(variable.type) !== "unknown" || variable.type.reference) return;
  let search: Expression | undefined;
  walk(state.frame.ir.body, (node) => {
    const found = node.kind === "declaration" ? node.declarators.find(({ span }) => span === variable.span) : undefined;
    search ??= found?.initializer;
  });
  if (search?.kind !== "call" || search.callee.kind !== "member") return;
  if (!/^(find|lower_bound|upper_bound|begin)$/.test(calleeName(search.callee))) return;
  if (spell(search.callee.object) !== spell(receiver.source)) return;
  const spent = state.allocate(source.span);
  const change = { span: source.span, by: "erase", subject: receiver.source, borrowedAt: search };
  state.objects.set(spent, invalidated({ ...change, cause: "container-change", basis: "model", evidence: [] }));
  state.cells.set(state.frame.addressOf(variable), spent);
}

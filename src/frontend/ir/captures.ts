/** Which outer names a lambda's body uses, and whether it uses them only after its own call has returned. */
import { textOf, type Span } from "../../base/core/source.js";
import type { Block, Lambda } from "../syntax/ast.js";
import { calleeName, walk, type SyntaxNode } from "../syntax/walk.js";

/** The methods by which futures and promises chain work, in any library: `then`, `thenValue`, `finally`. */
const CHAINS = /^(then(_\w+|[A-Z]\w*)?|finally|handle_exception\w*|defer(Value|Error|Ensure)|ensure)$/;

/** A call such as `future.then(work)`. */
export function isContinuation(node: SyntaxNode | undefined): boolean {
  return (
    node?.kind === "call" && node.callee.kind === "member" && CHAINS.test(node.callee.name) && node.args.length > 0
  );
}

export function capturesByReference({ captures, captureDefault }: Lambda, name: string): boolean {
  return captures.find((capture) => capture.name === name)?.byReference ?? captureDefault === "&";
}

function declaredIn({ parameters, captures, body }: Lambda): Set<string> {
  const names = new Set([...parameters, ...captures.filter(({ initializer }) => initializer)].map(({ name }) => name));
  walk(body, (item) => {
    const declarators =
      item.kind === "declaration" ? item.declarators : item.kind === "range-for" ? [item.element] : [];
    for (const { name, bindings } of declarators) for (const one of [name, ...bindings]) names.add(one);
    if (item.kind === "try") for (const { parameter } of item.handlers) names.add(parameter?.name ?? "");
    return item.kind !== "lambda";
  });
  return names;
}

/** Each name that the body takes from outside, with whether a continuation inside the body refers to it. */
export function outerNamesOf(lambda: Lambda): Map<string, boolean> {
  const own = declaredIn(lambda);
  const names = new Map<string, boolean>();
  const note = (name: string, isContinued: boolean): unknown =>
    own.has(name) || names.set(name, isContinued || names.get(name) === true);
  let waits = isCoroutine(lambda.body);
  const visit = (root: SyntaxNode): void =>
    walk(root, (item, ancestors) => {
      if (item.kind === "name" && item.scope.length === 0) note(item.name, false);
      waits ||= item.kind === "call" && /^(get0?|wait)$/.test(calleeName(item.callee)) && item.args.length === 0;
      if (item.kind !== "lambda") return true;
      for (const { name, initializer } of item.captures)
        if (initializer) visit(initializer);
        else note(name, false);
      for (const [name, isContinued] of outerNamesOf(item))
        note(name, capturesByReference(item, name) && (isContinued || isContinuation(ancestors.at(-1))));
      return false;
    });
  visit(lambda.body);
  return waits ? new Map([...names.keys()].map((name) => [name, false])) : names;
}

export function isCoroutine(body: Block): boolean {
  return statementsWith(body, /\bco_(await|yield|return)\b[^;]*/g).length > 0;
}

export function suspensionsIn(body: Block): Span[] {
  return statementsWith(body, /\bco_(await|yield)\b[^;]*/g);
}

/** The syntax tree keeps no `co_await`, so the text is asked. What the body's lambdas do is their own affair. */
function statementsWith(body: Block, keyword: RegExp): Span[] {
  const { span } = body;
  const text = textOf(span);
  if (!text.includes("co_")) return [];
  const lambdas: Span[] = [];
  walk(body, (item) => void (item.kind === "lambda" && lambdas.push(item.span)));
  return [...text.matchAll(keyword)]
    .map(({ index, 0: rest }): Span => ({ ...span, start: span.start + index, end: span.start + index + rest.length }))
    .filter(({ start }) => !lambdas.some((lambda) => lambda.start <= start && start < lambda.end));
}

/** Reports a released field that the change stops clearing, in an object that lives on. */
import type { Span } from "../core/source.js";
import { showValue, type Analysis } from "../analysis/facts.js";
import { suggestsRelease } from "../sema/naming.js";
import { mentions } from "../sema/usage.js";
import { calleeName, walk } from "../syntax/walk.js";
import { releasedFields } from "./dropped-field-release.js";
import type { ComparingRule, Fault, FunctionChange } from "./fault.js";
import { code } from "./wording.js";

const EMPTIES = /^(clear|erase|swap|resize|assign|pop\w*)$/;

/** For each field that is released while its holder lives on: whether some way out leaves it set. */
function leftSet({ passes }: Analysis): Map<string, boolean> {
  const fields = new Map<string, boolean>();
  for (const { ir, cases } of passes.slice(0, 1))
    for (const { invalidates: released, writes } of cases)
      for (const value of released.keys()) {
        if (value.depth !== 1 || value.base?.kind !== "field" || released.has(value.origin)) continue;
        const place = showValue(
          value,
          ir.parameters.map(({ name }) => name),
        );
        fields.set(place, fields.get(place) === true || !writes.has(value.base));
      }
  return fields;
}

/** The fields whose elements are released. */
function emptiedContainers(analysis: Analysis): string[] {
  return releasedFields(analysis).flatMap(({ path, value }) =>
    value.isInput && value.passesThrough("inside") && path[0] ? [path[0]] : [],
  );
}

/** Where the function empties or overwrites the field of this name. */
function resetsOf({ passes }: Analysis, field: string): Span[] {
  const spans: Span[] = [];
  for (const { syntax } of passes.slice(0, 1))
    walk(syntax.body, (node) => {
      const isEmptied =
        node.kind === "call" &&
        node.callee.kind === "member" &&
        EMPTIES.test(node.callee.name) &&
        calleeName(node.callee.object) === field;
      if (isEmptied || (node.kind === "assign" && calleeName(node.target) === field)) spans.push(node.span);
    });
  return spans;
}

/** A function that ends its object need not tidy it, nor one that only the destructor calls. */
function mayRunAgain({ definition, passes: [pass] }: Analysis): boolean {
  if (!pass?.ir.hasReceiver) return !suggestsRelease(definition.name);
  const { record } = pass.ir.parameters[0]?.type ?? {};
  const { index, callees } = pass.program;
  if (!record || definition.name.startsWith("~")) return false;
  if (!callees.destructorOf(record)?.bodies.some((body) => mentions(body, definition.name))) return true;
  return index
    .filesCalling(definition.name)
    .some((file) =>
      file
        .functions()
        .some(
          (user) =>
            user !== definition &&
            user.owner === record.name &&
            !user.name.startsWith("~") &&
            mentions(user, definition.name),
        ),
    );
}

function compare({ base, head, successorOf, addedElsewhere }: FunctionChange): Fault[] {
  const [before, after] = [leftSet(base), leftSet(head)];
  const pointers = [...after].flatMap(([place, isLeft]) =>
    isLeft && before.get(place) === false ? [/\w+$/.exec(place)?.[0] ?? ""] : [],
  );
  const released = releasedFields(head);
  return [...new Set([...pointers, ...emptiedContainers(head)])].flatMap((field): Fault[] => {
    const [reset] = resetsOf(base, field);
    const release = released.find(({ path }) => path.includes(field))?.release;
    const isMoved = addedElsewhere().some(
      (line) => line.includes(field) || line.includes(head.definition.name) || line.includes("memset"),
    );
    if (
      !reset ||
      !release ||
      isMoved ||
      resetsOf(head, field).length > 0 ||
      /memset|bzero/.test(head.definition.text) ||
      !mayRunAgain(head)
    )
      return [];
    const at = release.source.span;
    const what = pointers.includes(field)
      ? "is released but no longer cleared"
      : "no longer drops the elements that are released";
    return [
      {
        rule: "double-free",
        restsOn: ["base"],
        definition: head.definition,
        pass: head.passes[0],
        cause: { kind: "dropped-release", before: reset },
        at,
        origin: at,
        subject: field,
        message: `${code(field)} ${what}, so a later use or release of it reaches freed memory.`,
        trace: [
          { span: at, note: `${code(at.macro ?? release.releaser.name)} releases it` },
          { span: successorOf(reset), note: "It used to be cleared here" },
        ],
        evidence: [],
      },
    ];
  });
}

export const droppedReset: ComparingRule = {
  id: "double-free",
  isConcerned: ({ removed, head }) =>
    /=\s*(NULL|nullptr|0)\s*;|\bclear\s*\(/.test(removed) &&
    ([...leftSet(head).values()].includes(true) || emptiedContainers(head).length > 0),
  compare,
};

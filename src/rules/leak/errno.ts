/** A release that fails, or that calls the system on its way, overwrites the `errno` that somebody is about to read. */
import type { Body, Place } from "../../fixes/reading/body.js";
import { effectsOf } from "../../fixes/reading/effects.js";
import { findAll } from "../../fixes/reading/tree.js";
import type { Releaser } from "../../fixes/releasers.js";
import type { Definition } from "../../frontend/index/definition.js";
import { callersOf, mentions } from "../../frontend/sema/mentions.js";
import type { Program } from "../../frontend/sema/program.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import { spell } from "../../frontend/syntax/walk.js";

const READS_ERRNO = /\b(perror|warn|err)\s*\(|\berrno\b|%m\b/;
const MAX_CALLER_FILES = 12;
const MAX_CALLER_DEPTH = 2;

/** `exit` is the jump that follows the release, if one does. */
export function mustKeepErrno(
  body: Body,
  acquisition: Expression,
  { effects }: Releaser,
  exit: Place | undefined,
): boolean {
  const { definition, program } = body;
  if (effects.isSilent) return false;
  // A releaser out of reach is taken to keep `errno` as `free` does, unless this function sets it on purpose.
  if (!effects.has("system")) return effects.has("unknown") && /\berrno\s*=[^=]/.test(definition.text);
  if (READS_ERRNO.test(definition.text)) return true;
  if (!exit || isSuccess(exit) || exit.statement.kind === "continue") return false;
  // A caller out of sight may read what an earlier call has left there.
  const calls = findAll(body.root, "call").filter(({ node }) => node.span.start < exit.span.end);
  const mayBeSet = calls.some(
    ({ node }) => node !== acquisition && node.span.start > acquisition.span.start && !effectsOf(body, node).isSilent,
  );
  return isReadByCallers(program, definition, MAX_CALLER_DEPTH) ?? (mayBeSet || /<c?errno\b/.test(body.file.text));
}

/** A plain `return;`, or one of a constant that does not stand for a failure. */
export function isSuccess({ body, statement, ancestors }: Place): boolean {
  if (statement.kind !== "return" || ancestors.some(({ kind }) => kind === "if" || kind === "switch")) return false;
  const { type } = body.ir.result;
  // Zero is the failure of a function that also returns one.
  const returnsOne = findAll(body.root, "return").some(({ node }) => node.value && spell(node.value) === "1");
  const success = type.name === "bool" || returnsOne ? "1" : "0";
  return !statement.value || (type.pointers === 0 && spell(statement.value) === success);
}

/** Undefined if the callers within `depth` are not all in sight. */
function isReadByCallers(program: Program, definition: Definition, depth: number): boolean | undefined {
  if (definition.name === "main") return false;
  if (depth === 0) return undefined;
  const callers = callersOf(program, definition.name, MAX_CALLER_FILES);
  const answers = callers.map((caller) => readsErrno(caller) || isReadByCallers(program, caller, depth - 1));
  return answers.includes(true) || (answers.length === 0 || answers.includes(undefined) ? undefined : false);
}

/** Itself, or through a helper in its own file, such as `die`. */
function readsErrno(caller: Definition): boolean {
  const helpers = caller.file.functions().filter(({ name }) => mentions(caller, name));
  return [caller, ...helpers].some(({ text }) => READS_ERRNO.test(text));
}

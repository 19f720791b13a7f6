/** A release that fails, or that calls the system on its way, overwrites the `errno` that somebody is about to read. */
import type { Definition } from "../../index/definition.js";
import type { Program } from "../../sema/program.js";
import { callersOf } from "../../sema/usage.js";
import { spell } from "../../syntax/walk.js";
import type { Body, Place } from "../reading/body.js";
import { effectsOf } from "../reading/effects.js";
import { namesIn, overwrites } from "../reading/tree.js";
import type { Releaser } from "./releasers.js";

const READS_ERRNO = /\b(perror|warn|err)\s*\(|\berrno\b|%m\b/;
const MAX_CALLER_FILES = 12;
const MAX_CALLER_DEPTH = 2;

/** `exit` is the jump that follows the release, if one does. */
export function mustKeepErrno(body: Body, { effects, holder }: Releaser, exit: Place | undefined): boolean {
  const { definition, program } = body;
  if (effects.isSilent) return false;
  // A releaser out of reach is taken to keep `errno` as `free` does, unless this function sets it on purpose.
  if (!effects.has("system")) return effects.has("unknown") && /\berrno\s*=[^=]/.test(definition.text);
  const isRead = READS_ERRNO.test(definition.text) || isReadByCallers(program, definition, MAX_CALLER_DEPTH);
  if (isRead !== undefined || !exit) return isRead === true;

  // A caller out of sight reads it after a failure, if this file deals in `errno` or the system reported that failure.
  const guard = exit.ancestors.findLast((node) => node.kind === "if");
  const { statement } = exit;
  const isSuccess = !guard && statement.kind === "return" && (!statement.value || spell(statement.value) === "0");
  if (isSuccess || !guard || /<c?errno\b/.test(body.file.text)) return !isSuccess && /<c?errno\b/.test(body.file.text);
  const tested = namesIn(guard.condition).filter((name) => name !== holder.root);
  const causes = [...body.flow.steps].filter(
    (step) => step.span.start < guard.span.start && tested.some((name) => overwrites(step, name)),
  );
  return effectsOf(body, [guard.condition, ...causes]).has("system");
}

/** Undefined if not all callers are in sight. */
function isReadByCallers(program: Program, definition: Definition, depth: number): boolean | undefined {
  if (definition.name === "main") return false;
  const callers = depth > 0 ? callersOf(program, definition.name, MAX_CALLER_FILES) : [];
  const answers = callers.map((caller) => READS_ERRNO.test(caller.text) || isReadByCallers(program, caller, depth - 1));
  return answers.includes(true) || (answers.length === 0 || answers.includes(undefined) ? undefined : false);
}

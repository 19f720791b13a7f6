/**
 * Watches each path that reaches a release which a fix wrote. No rule objects to releasing a pointer that is unset,
 * null, or kept by something else, yet each is worse than the leak.
 */
import { groupBy } from "../../core/collections.js";
import { evaluate } from "../../engine/evaluate.js";
import { Interest, interestAt, type Run, type Watcher } from "../../engine/run.js";
import type { State } from "../../engine/state.js";
import { hasNullExit } from "../../engine/summary.js";
import type { Value } from "../../engine/values.js";
import type { Argument, Instruction } from "../../ir/ir.js";
import { spell } from "../../syntax/walk.js";
import type { AddedRelease } from "../candidate.js";
import type { Patch } from "../writing/patch.js";
import { mayFollowTaker } from "./doubtful-callees.js";

const NULL_SAFE_FAMILY = /^(malloc|new|new\[\]|descriptor)$/;

export class ReleaseWatch {
  private readonly unseen: Set<AddedRelease>;
  private readonly byPointer: Map<string, AddedRelease[]>;
  private isViolated = false;

  constructor(
    releases: AddedRelease[],
    private readonly patch: Patch,
  ) {
    this.byPointer = groupBy(releases, ({ pointer }) => pointer);
    this.unseen = new Set(releases.filter(({ isRestored }) => !isRestored));
  }

  get isSatisfied(): boolean {
    return !this.isViolated && this.unseen.size === 0;
  }

  readonly watch: Watcher = (run, state, step) => {
    if ((step.kind !== "call" && step.kind !== "delete") || !this.patch.trace(step.source.span).isWritten) return;
    const inputs =
      step.kind === "delete"
        ? [step.pointer]
        : step.receiver && step.form === "function"
          ? [step.receiver, ...step.args]
          : step.args;
    inputs.forEach((argument, position) => {
      for (const release of this.byPointer.get(spell(argument.source)) ?? []) {
        this.unseen.delete(release);
        this.isViolated ||= !mayRelease(run, state, step, argument, release, () => acceptsNull(run, step, position));
      }
    });
  };
}

function mayRelease(
  run: Run,
  state: State,
  step: Instruction,
  argument: Argument,
  release: AddedRelease,
  isNullSafe: () => boolean,
): boolean {
  const given = evaluate(run, state, argument.value);
  const isAddress = given.kind === "variable" || given.kind === "field";
  if (isAddress && argument.type.pointers < 2) return isSetUp(state, given);
  const value = isAddress ? state.peek(given) : given;
  const { min, max } = state.rangeOf(value);
  if (min === max || max <= 0) return isNullSafe();
  const resource = state.objects.get(value.root);
  const mayBeNull = state.truth(value) !== true && (release.isNullable || !(resource || release.isRestored));
  if (mayBeNull && !isNullSafe()) return false;
  if (!resource) return release.trustsUnknown;
  const own = isAddress ? given : argument.address && evaluate(run, state, argument.address);
  const isKeptElsewhere = state.cells.some(
    (held, cell) =>
      held.root === value.root && cell !== own && cell.root !== value.root && cell.root.kind !== "variable",
  );
  return (
    resource.status === "owned" &&
    !isKeptElsewhere &&
    !(resource.acquisition && mayFollowTaker(run.program, run.ir, step, release.pointer, resource.acquisition)) &&
    resource.lentTo.every(({ callee }) => release.borrowers.has(callee.name))
  );
}

/** A struct on the stack has been written to on this path. */
function isSetUp(state: State, address: Value): boolean {
  return state.cells.some((_, cell) => cell.isUnder(address));
}

/** Whether a release does no harm to a null pointer in the argument at `position`, a receiver counting as the first. */
export function acceptsNull(run: Run, step: Instruction, position: number): boolean {
  if (step.kind !== "call" || step.form !== "function") return true;
  const { model, bodies, name } = step.callee;
  if (model) return model.releases?.acceptsNull === true || model.releases?.family === "descriptor";
  if (step.receiver && position === 0) return false;
  if (bodies.length === 0)
    return (
      step.args.length === 1 &&
      run.program.index.filesCalling(name.replace(/free$/, "malloc")).length > 0 &&
      name.endsWith("free")
    );
  const parameter = run.values.parameter(position);
  return bodies.every((body) => {
    const { summary } = run.analyzer.summarize(body, interestAt(position, Interest.release));
    if (!summary) return false;
    const isOnlyFreed = summary.exits.every(({ released }) =>
      NULL_SAFE_FAMILY.test(released.get(parameter)?.family ?? ""),
    );
    return hasNullExit(summary, parameter) || (isOnlyFreed && !summary.used.has(parameter));
  });
}

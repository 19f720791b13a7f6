/**
 * An object that went to code which was not followed all the way may or may not have been kept. It stays owned, with a
 * note of the call, and losing it counts only if something else shows that the callee just borrows.
 */
import { flatMap, union } from "../core/collections.js";
import type { CallInstruction } from "../ir/ir.js";
import {
  sharesPrefix,
  suggestsAllocator,
  suggestsKeeping,
  suggestsQuery,
  suggestsRelease,
  suggestsTransfer,
} from "../sema/naming.js";
import type { Bound } from "./arguments.js";
import { variableIn } from "./release-hints.js";
import { amended, type Acquisition, type Resource } from "./resource.js";
import type { Run } from "./run.js";
import type { State } from "./state.js";
import type { Summary } from "./summary.js";
import type { Value } from "./values.js";

export interface Loan {
  value: Value;
  resource: Resource;
  /** The field of a local struct that holds it, when the struct is what was passed. */
  cell: Value | undefined;
  isCertain: boolean;
  /** The struct's address was known elsewhere before the call. */
  wasExposed?: boolean;
  wasHeld?: boolean;
  /** Only the callee's name says that it just borrows. */
  isByName?: boolean;
}

function isHeld(state: State, value: Value): boolean {
  return state.cells.some(({ root }) => root === value);
}

/** Whether some path of the callee releases, stores or returns the value, or empties the place that held it. */
function isSeenToTake(summary: Summary | undefined, value: Value): boolean {
  return (
    summary !== undefined &&
    (summary.stored.has(value) ||
      summary.exits.some(({ result }) => result.kind === "input" && result.value.root === value && value.depth > 0) ||
      summary.exits.some(({ released, writes }) => {
        const written = value.base && writes.get(value.base);
        return (
          written?.kind !== "owner" &&
          released.has(value) &&
          !summary.exits.some((exit) => value.base && exit.writes.get(value.base)?.kind === "owner")
        );
      }))
  );
}

/** Whether the function that filled a field sometimes leaves it empty instead. */
function releasesOnSomePath({ summaries }: Run, { source }: Acquisition, field: string): boolean {
  const exits = [...summaries].find(([call]) => call.source === source)?.[1].exits ?? [];
  return exits.some(({ released, writes }) =>
    [...released.keys()].some(({ base }) => base?.name === field && writes.get(base)?.kind !== "owner"),
  );
}

/** The owned objects that a call is given, and that nothing suggests it takes. */
export function loansOf(
  run: Run,
  state: State,
  call: CallInstruction,
  inputs: Bound[],
  summary: Summary | undefined,
): Loan[] {
  const { name } = call.callee;
  if (state.objects.size === 0 || call.form === "construct" || suggestsRelease(name)) return [];
  return flatMap(inputs, ({ value, parameter, argument }, position): Loan[] => {
    const formal = run.values.parameter(position);
    const resource = state.objects.get(value);
    if (resource?.status === "owned") {
      const isReceiver = argument === call.receiver;
      const isMeasured = !summary && (suggestsQuery(name) || suggestsAllocator(run.ir.definition.name));
      const isCertain = isMeasured || (parameter !== undefined && parameter.isConst && parameter.pointers === 1);
      const wasLent = run.options.removed.get(variableIn(argument.value)?.name ?? "")?.borrowers?.has(name);
      const decidesByResult =
        !isReceiver &&
        summary?.stored.has(formal) &&
        summary.exits.some(({ escaped }) => !escaped.has(formal)) &&
        !call.isIgnored;
      const mayBeKept =
        (!wasLent || decidesByResult) &&
        ((suggestsKeeping(name) && !isReceiver && !(isCertain && summary)) || isSeenToTake(summary, formal));
      return mayBeKept || !(isCertain || run.options.isRoot)
        ? []
        : [
            {
              value,
              resource,
              cell: undefined,
              isCertain,
              wasHeld: isHeld(state, value),
              isByName: isMeasured && !parameter?.isConst,
            },
          ];
    }
    // Taken as bytes, the struct may be copied elsewhere.
    if (value.kind !== "variable" || suggestsTransfer(name) || parameter?.base === "scalar") return [];
    return flatMap(state.cellsIn(value), (cell): Loan[] => {
      const held = state.peek(cell);
      const part = state.objects.get(held);
      if (
        part?.status !== "owned" ||
        !part.acquisition?.argument ||
        isSeenToTake(summary, formal.field(cell.name).content)
      )
        return [];
      // The functions of a buffer that empties itself on failure all do so.
      if (!call.isIgnored && !parameter?.isConst && releasesOnSomePath(run, part.acquisition, cell.name)) return [];
      const isCertain = summary !== undefined || parameter?.isConst === true || sharesPrefix(name, part.acquisition.by);
      return isCertain || run.options.isRoot
        ? [
            {
              value: held,
              resource: part,
              cell,
              isCertain,
              wasExposed: run.exposed.has(value),
              isByName: isCertain && !summary && !parameter?.isConst,
            },
          ]
        : [];
    });
  });
}

/** Takes back what the call was only assumed to keep. `wasLetGo` lists the acquisitions that had escaped before it. */
export function reclaim(run: Run, state: State, call: CallInstruction, loans: Loan[], wasLetGo: Loan[]): void {
  for (const loan of loans) {
    const { value, resource, cell, isCertain } = loan;
    const now = cell && state.peek(cell);
    if (
      state.objects.get(value)?.status !== "escaped" ||
      (now && (state.truth(now) === false || state.objects.get(now)?.status === "owned"))
    )
      continue;
    // Its holder went to the callee too.
    if (!cell && loan.wasHeld && !isHeld(state, value)) continue;
    state.objects.set(value, isCertain ? resource : amended(resource, { lentTo: union(resource.lentTo, [call]) }));
    if (loan.isByName && resource.acquisition) run.lentByName.add(resource.acquisition);
    if (cell) state.cells.set(cell, value);
    if (cell && !loan.wasExposed) run.exposed.delete(cell.root);
    if (resource.acquisition && !wasLetGo.includes(loan)) run.escapes.delete(resource.acquisition);
  }
}

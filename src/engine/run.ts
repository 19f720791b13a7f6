import { cached } from "../core/collections.js";
import type { Span } from "../core/source.js";
import {
  type Argument,
  type CallInstruction,
  type CapturedVariable,
  type FunctionIR,
  type Instruction,
  type Operand,
  type Variable,
} from "../ir/ir.js";
import type { Program } from "../sema/program.js";
import type { Expression } from "../syntax/ast.js";
import type { Analyzer } from "./analyzer.js";
import type { Incident, PathLoss, Release } from "./incidents.js";
import { POSITIVE } from "./range.js";
import type { Presumption, ReleaseHints } from "./release-hints.js";
import type { Acquisition } from "./resource.js";
import type { State } from "./state.js";
import type { Summary } from "./summary.js";
import { fresh, Value, type ValueTable } from "./values.js";

/** How much a caller wants to know of one argument. Each level takes in those below it, and costs more. */
export const Interest = {
  none: 0,
  /** Whether it is released. */
  release: 1,
  /** Whether it is kept, too. */
  fate: 2,
  /** And what becomes of what it points to. */
  contents: 3,
} as const;

/** An interest in the parameter at `position` alone, packed as `RunOptions.interest` has it. */
export function interestAt(position: number, level: number): number {
  return level << (2 * position);
}

/** Sees each path just before each instruction, and must not change it. */
export type Watcher = (run: Run, state: State, instruction: Instruction) => void;

export interface RunOptions {
  watch?: Watcher | undefined;
  /** Looking for faults, rather than only summing the function up for a caller. */
  isRoot: boolean;
  /** Two bits of `Interest` for each parameter. */
  interest: number;
  /** Callees are summarized in the usual `#if` configuration, which is not the one of this run. */
  isUnusual?: boolean;
  /** How many calls deeper summaries may be computed. */
  depth: number;
  presumptions: ReadonlyMap<CallInstruction, Presumption>;
  /** The releases that the change removed. */
  removed: ReleaseHints;
}

/** An owner that a function put into a field. */
export interface FieldStore {
  target: Extract<Operand, { kind: "field" }>;
  acquisition: Acquisition;
  span: Span;
  /** The field is a container, and the owner one of its elements. */
  isElement?: boolean;
}

/** One interpretation of one function: what all its paths share, and what they have found so far. */
export class Run {
  readonly program: Program;
  readonly values: ValueTable;

  readonly incidents: Incident[] = [];
  /** Losses that count only if the function shows elsewhere that these callees just borrow. */
  readonly doubtful: PathLoss[] = [];
  /** Presumed owners that exist only on paths where the status of their call meant success. */
  readonly checked = new Set<Acquisition>();
  /** Owners that went to an unknown callee whose name says that it just borrows. */
  readonly lentByName = new Set<Acquisition>();
  readonly presumedExits = new Set<CallInstruction>();
  /** Owners that their callee makes for some of its results only. */
  readonly decidedByResult = new Set<Acquisition>();
  readonly provenBorrowers = new Set<CallInstruction>();
  readonly releases: { release: Release; value: Value; acquisition: Acquisition | undefined }[] = [];
  readonly disposals: { release: Release; value: Value }[] = [];
  readonly escapes = new Map<Acquisition, Span | undefined>();
  readonly fieldStores: FieldStore[] = [];
  /** Where the function stores a pointer through a parameter. */
  readonly slots = new Map<Value, Span>();
  readonly summaries = new Map<CallInstruction, Summary>();
  readonly worthFollowing = new Map<CallInstruction, boolean>();

  /** What may happen to the caller's objects, on whichever path. */
  readonly escapedInputs = new Set<Value>();
  /** Those of the escaped that are seen to be stored or released, rather than only lost sight of. */
  readonly storedInputs = new Set<Value>();
  readonly clobberedInputs = new Set<Value>();
  readonly usedInputs = new Set<Value>();
  readonly writtenFields = new Set<string>();
  /** Objects that were put into some container, by a store or by a callee that is seen to store them. */
  readonly linked = new Set<Value>();
  registersResult = false;
  /** A loop releases what an earlier turn put into a field, before it fills that field again. */
  expectsRepeats = false;

  /** Addresses of variables that a lambda or a stored pointer may change at any call. */
  readonly exposed = new Set<Value>();
  readonly closures = new Map<Value, { captures: CapturedVariable[]; source: Expression }>();
  /** Where each pointer into a container was last taken. */
  readonly borrowSites = new Map<Value, Expression>();
  /** Arguments that code out of reach seems to take by reference. */
  readonly filled = new Set<Argument>();
  /** Containers whose capacity the function manages. */
  readonly reserved = new Set<Value>();
  /** The code being interpreted. */
  at: Span;
  /** The longest chain of summaries used; Infinity when the depth budget cut one short. */
  height = 0;
  /** The callees that were summarized, and what that would have cost without a cache. */
  readonly charged = new Set<object>();
  cost = 0;
  /** Why not every path was followed, if that is so. */
  incomplete: string | undefined;

  private readonly addresses: Value[] = [];
  private readonly generations = new Map<object, Value[]>();
  private readonly acquisitions = new Map<object, Map<string, Acquisition>>();

  constructor(
    readonly analyzer: Analyzer,
    readonly ir: FunctionIR,
    readonly options: RunOptions,
  ) {
    this.program = analyzer.program;
    this.values = analyzer.values;
    this.at = ir.definition.nameSpan;
  }

  addressOf(variable: Variable): Value {
    let address = this.addresses[variable.id];
    if (!address) {
      this.addresses[variable.id] = address = new Value("variable", variable.name);
      address.variable = variable;
      address.range = POSITIVE;
    }
    return address;
  }

  report(incident: Incident): void {
    if (this.options.isRoot && !("ending" in incident && incident.ending.presumedExit)) this.incidents.push(incident);
  }

  /** The caller's interest in the parameter that `value` comes from. */
  interestOf(value: Value): number {
    return value.isInput ? (this.options.interest >> (2 * Math.min(15, Number(value.origin.name)))) & 3 : Interest.none;
  }

  /** The one acquisition that stands for this part of this instruction. */
  acquisition(site: object, part: string, make: () => Acquisition): Acquisition {
    return cached(
      cached(this.acquisitions, site, () => new Map<string, Acquisition>()),
      part,
      make,
    );
  }

  acquired(): Acquisition[] {
    return [...this.acquisitions.values()].flatMap((parts) => [...parts.values()]);
  }

  /** A value for a new object. Paths through the same site get the same one, so that they can merge later. */
  allocate(state: State, site: object): Value {
    const made = cached(this.generations, site, () => []);
    const isInUse = (candidate: Value): boolean =>
      state.objects.get(candidate)?.status === "owned" ||
      state.cells.some((value, address) => value.origin === candidate || address.origin === candidate);
    const reusable = made.find((candidate) => !isInUse(candidate));
    if (!reusable) return made[made.push(fresh()) - 1] as Value;
    state.forget(reusable);
    return reusable;
  }
}

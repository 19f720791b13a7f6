import type { Span } from "../../base/core/source.js";
import type { CallInstruction, Operand } from "../../frontend/ir/ir.js";
import type { Acquisition, Release, Waiver } from "./events.js";
import type { Incident, PathLoss } from "./incident.js";
import type { References } from "./references.js";
import type { Value } from "./value.js";

/** An owner that a function put into a field. */
export interface FieldStore {
  target: Extract<Operand, { kind: "field" }>;
  acquisition: Acquisition;
  span: Span;
  /** The field is a container, and the owner one of its elements. */
  isElement?: boolean;
}

/** A way out of a function that took a reference to something which it did not make. */
export interface ExitAfterTaking {
  taken: NonNullable<References["taken"]>;
  isHeld: boolean;
  last: References["last"];
  at: Span;
  outcome: "success" | "failure" | undefined;
}

/** What happened on some path of a function. Paths only write here, so none can change the course of another. */
export class Journal {
  readonly losses: PathLoss[] = [];
  readonly releases: { release: Release; value: Value; acquisition: Acquisition | undefined }[] = [];
  /** Calls that are named like a release, whatever their bodies show. */
  readonly disposals: { release: Release; value: Value }[] = [];
  readonly waivers: Waiver[] = [];
  readonly exitsAfterTaking: ExitAfterTaking[] = [];
  readonly fieldStores: FieldStore[] = [];
  /** Where the function stores a pointer through a parameter. */
  readonly slots = new Map<Value, Span>();
  /** Unknown callees after which a successful path went on to release the object. */
  readonly provenBorrowers = new Set<CallInstruction>();
  readonly presumedExits = new Set<CallInstruction>();
  /** A loop releases what an earlier turn put into a field, before it fills that field again. */
  expectsRefills = false;

  constructor(readonly incidents: Incident[] = []) {}

  report(incident: Incident): void {
    if (!("invalidation" in incident && incident.invalidation.presumedExit)) this.incidents.push(incident);
  }
}

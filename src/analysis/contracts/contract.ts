/** The one answer to "what does this call do?", whichever source it comes from. */
import type { Basis } from "../../base/core/basis.js";
import type { Evidence } from "../domain/events.js";
import type { Refusal, Summary } from "../summary/summary.js";

/** What a callee does with one argument, as far as its cases do not say. */
export interface Handling {
  /**
   * "described": the cases say how it is used. "printed": it goes to a format. "library": it is read, and written only as
   * a library's functions write. "read": it is only read. "unknown": anything that it leads to may be written.
   */
  access: "described" | "printed" | "library" | "read" | "unknown";
  /** What becomes of an owner that goes to code which is not followed. */
  keeping: "borrows" | "borrows-by-name" | "may-keep" | "takes";
  /** The callee may want only the address, as the key of a table. */
  isKey: boolean;
  /** A pointer to a field may be kept, and with it the whole object. */
  keepsParts: boolean;
}

/** The call gives its caller something to release, although no body or row shows that. */
export interface PresumedOwner {
  releaser: string;
  basis: Basis;
  evidence: Evidence;
}

export interface Contract {
  /** Where the cases come from. Undefined if nothing is known. */
  basis: Basis | undefined;
  summary: Summary;
  /** One for each input. A receiver comes first. */
  handlings: Handling[];
  /** Why there is no body behind it. */
  refusal: Refusal | undefined;
  /** Asked only where the cases leave the result unexplained, since it may read the callee's other callers. */
  presumedOwner: () => PresumedOwner | undefined;
}

/** Whether the cases come from a row, which speaks of library code that touches nothing but its arguments. */
export function isRow({ basis }: Contract): boolean {
  return basis !== undefined && basis !== "body";
}

export const DESCRIBED: Handling = { access: "described", keeping: "takes", isKey: false, keepsParts: false };

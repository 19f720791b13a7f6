import type { Span } from "../../base/core/source.js";
import type { Evidence } from "../domain/events.js";

/** A broken contract of a type. It has two sides, mostly in different functions, and either may be the one to change. */
export interface Pair {
  /** The side that lies in the reviewed function. */
  at: Span;
  /** The field or variable. */
  subject: string;
  /** The field, list or function on the other side. */
  other: string;
  /** Both sides, in the order in which they run. */
  steps: Evidence[];
}

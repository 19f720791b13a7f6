/** What goes wrong on some path. Rules word these as faults. */
import type { Basis } from "../../base/core/basis.js";
import type { Span } from "../../base/core/source.js";
import type { CallInstruction, Departure } from "../../frontend/ir/ir.js";
import type { Type } from "../../frontend/sema/type.js";
import type { Expression } from "../../frontend/syntax/ast.js";
import type { OpenLoan } from "./deferrals.js";
import type { Acquisition, Evidence, Invalidation, Release } from "./events.js";
import type { References } from "./references.js";

export type Loss = Departure | "overwrite" | "parent-released";

export interface Lost {
  kind: "lost";
  acquisition: Acquisition;
  how: Loss;
  at: Span;
  /** The `goto` that led there. */
  jump: Span | undefined;
  /** What shows that the unknown callees which were given it did not keep it. */
  borrowing?: Basis | undefined;
}

/** A loss counts once its path goes on to an exit or to a loop's next turn, rather than ending the program. */
export interface PathLoss {
  lost: Lost;
  /** What stands between the loss and a finding, unless the rest of the function or the base settles it. */
  doubt: "lent" | "uncertain" | "earlier-turn" | undefined;
  /** Unknown callees that were given the object. */
  lentTo: readonly CallInstruction[];
  isEarlyExit: boolean;
}

interface Invalid {
  acquisition: Acquisition | undefined;
  invalidation: Invalidation;
}

/** The field `field` points into the field `lender`, and is left as it is when that is copied. */
export interface Stranded {
  kind: "stranded";
  acquisition: undefined;
  field: string;
  lender: string;
  at: Span;
  evidence: Evidence[];
}

export type Incident =
  | Stranded
  | Lost
  | (Invalid & {
      kind: "stale-use";
      use: Expression;
      manner: "used" | "stored" | "returned" | "kept" | "unordered";
      /** Where a callee makes the use. */
      inCallee?: Evidence | undefined;
    })
  | (Invalid & { kind: "outlived"; loan: OpenLoan })
  | (Invalid & { kind: "second-release"; release: Release })
  | (Invalid & {
      kind: "left-set";
      field: string;
      exit: Span;
      /** The function that trusts the field, and whether it releases or only uses what that holds. */
      reader: string;
      releases: boolean;
      /** Only what a caller does next makes it a fault. */
      needsCaller: boolean;
      /** They end with the misuse. */
      steps: Evidence[];
    })
  | { kind: "second-owner"; acquisition: Acquisition | undefined; owner: Expression; manner: "smart-pointer" | "copy" }
  | { kind: "unheld-reference"; acquisition: Acquisition | undefined; release: Release; before: References["last"] }
  | { kind: "wrong-family"; acquisition: Acquisition; release: Release; owner: Type | undefined }
  | { kind: "sliced-delete"; acquisition: Acquisition; release: Release; base: Type }
  | {
      kind: "not-heap";
      what: "stack" | "static" | "literal" | "interior" | "borrowed" | "slot";
      acquisition: Acquisition | undefined;
      origin: Span | undefined;
      release: Release;
    };

/** What the engine sees go wrong on some path. Rules turn these into findings. */
import type { Basis } from "../core/basis.js";
import type { Span } from "../core/source.js";
import type { CallInstruction, Departure } from "../ir/ir.js";
import type { Type } from "../sema/type.js";
import type { Expression } from "../syntax/ast.js";
import type { Acquisition, Ending, Evidence } from "./resource.js";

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

/** A loss that counts once its path goes on to an exit or to a loop's next turn, rather than ending the program. */
export interface PathLoss {
  lost: Lost;
  /** Unknown callees that were given the object. */
  lentTo: readonly CallInstruction[];
  isDoubtful: boolean;
  isEarlyExit: boolean;
}

export interface Releaser {
  name: string;
  family: string;
  basis: Basis;
  evidence: Evidence[];
  /** It only drops a reference. */
  isCounted?: boolean | undefined;
  /** It steps back to the start of the block itself. */
  takesInterior?: boolean | undefined;
}

/** A release as the author wrote it. */
export interface Release {
  releaser: Releaser;
  /** The call or `delete`. */
  source: Expression;
  pointer: Expression;
  /** Set when what is released is this field of `pointer`. */
  part?: string | undefined;
}

export type Incident =
  | Lost
  | {
      kind: "stale-use";
      acquisition: Acquisition | undefined;
      ending: Ending;
      use: Expression;
      manner: "used" | "stored" | "returned";
    }
  | { kind: "second-release"; acquisition: Acquisition | undefined; ending: Ending; release: Release }
  | { kind: "left-set"; acquisition: Acquisition | undefined; ending: Ending; field: string; again: Evidence }
  | { kind: "second-owner"; acquisition: Acquisition | undefined; owner: Expression; manner: "smart-pointer" | "copy" }
  | { kind: "wrong-family"; acquisition: Acquisition; release: Release; owner: Type | undefined }
  | { kind: "sliced-delete"; acquisition: Acquisition; release: Release; base: Type }
  | {
      kind: "not-heap";
      what: "stack" | "static" | "literal" | "interior" | "borrowed" | "slot";
      acquisition: Acquisition | undefined;
      origin: Span | undefined;
      release: Release;
    };

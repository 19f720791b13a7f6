/** The result of a review or a check. This is the `--format json` output: fields may be added, never changed. */
import type { Basis } from "./basis.js";
import type { Kind, Level, RuleId } from "./rules.js";

/** A 1-based line in a file, whose path is relative to the repository. */
export interface Location {
  path: string;
  line: number;
}

/** Notes and messages are plain text in which `backticks` mark code from the reviewed repository. */
export interface Step extends Location {
  note: string;
}

/** Replaces whole lines. `text` has no final newline, and an empty one deletes the lines. */
export interface Edit {
  path: string;
  startLine: number;
  endLine: number;
  text: string;
}

export interface Fix {
  title: string;
  /** True when there is one edit and GitHub can apply it as a suggestion. */
  oneClick: boolean;
  edits: Edit[];
  /** The same edits as a unified diff that `git apply` takes. */
  patch: string;
  /** True when the fix only restores what the change removed. */
  undoesEdit: boolean;
}

export interface Finding extends Location {
  rule: RuleId;
  kind: Kind;
  level: Level;
  /** `v1:` and 16 hex digits. It survives moved lines and reformatting. */
  fingerprint: string;
  function: string;
  message: string;
  /** The line inside a hunk that a comment sits on. Absent in `check`. */
  anchor?: Location;
  /** What happens to the object, in order, starting with its acquisition. */
  trace: Step[];
  /** Why Tenure believes the ownership. */
  evidence: Step[];
  /** The kinds of evidence that the finding needs. */
  restsOn: Basis[];
  fix: Fix | null;
}

export interface Lines extends Location {
  endLine: number;
}

/** Lines that were not analysed in full. A file that could not be opened has only its line 1. */
export interface Skip extends Lines {
  /** Absent for a whole file, and for code in which no function was recognised. */
  function?: string;
  reason: string;
}

export interface Coverage {
  functions: number;
  analyzed: number;
  skipped: Skip[];
}

/** A marker in the source that silences findings. */
export interface Suppression extends Location {
  marker: string;
}

export interface Report {
  version: 1;
  findings: Finding[];
  coverage: Coverage;
  /** `count` findings were silenced by markers; `added` lists the markers that the change itself writes. */
  suppressed: { count: number; added: Suppression[] };
  /** Mistakes in the configuration file, each naming the key and the line. */
  configurationProblems: Step[];
  /** Present when no base was found, so that only uncommitted edits were reviewed. It gives the cause and the remedy. */
  missingBase?: string;
}

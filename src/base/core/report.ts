/** The parts of a report that name no rule. They are `--format json` output: fields may be added, never changed. */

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

import type { Fix, Lines } from "../base/core/report.js";
import type { Settings } from "../base/core/settings.js";
import type { Splice } from "../fixes/writing/patch.js";
import type { Report } from "./report.js";

export interface Progress {
  stage: string;
  done: number;
  total: number;
}

interface CommonOptions {
  /** A file to read the settings from, in place of `.github/tenure.yml`. */
  config?: string;
  /** Where the disposable index lives. Defaults to `TENURE_CACHE_DIR`, then the user's cache folder. */
  cacheDir?: string;
  /** The most threads that may share a large check or change. Defaults to 1. */
  threads?: number;
  /** Called synchronously from the analysis: timers do not run meanwhile. */
  onProgress?: (progress: Progress) => void;
  /** Called again and again while a function is analysed, since one alone can take seconds. */
  onBusy?: () => void;
}

/** The part of a thread that the main one has started. */
export interface Seat {
  /** In shared memory: what has become of each function, and how many some thread has taken. */
  board: { statuses: Int32Array; taken: Int32Array };
  /** Where this thread starts. Neighbours have the same callees, so each thread works through a stretch of its own. */
  first: number;
  /** Of all the code that the main thread sees. The disk may change before another thread reads it. */
  digest: string;
  /** They may have come from a pipe, which cannot be read twice. */
  settings: Settings;
}

export type Seated<Options> = Options & { seat?: Seat };

/** Another repository whose files supply definitions under `path`. */
export interface Submodule {
  path: string;
  repo: string;
  commit: string;
}

export interface ReviewOptions extends CommonOptions {
  /** A git directory, bare or not. Nothing is written into it, and a missing blob is never fetched. */
  repo: string;
  /**
   * Defaults to the merge base with the default branch, or with `staged` to HEAD. Configuration is read from it.
   * `A..B` and `A...B` name the head too, as they do for `git diff`.
   */
  base?: string;
  /** Defaults to the working tree. */
  head?: string;
  /** Review what is staged instead of the working tree. */
  staged?: boolean;
  /** Defaults to the submodules that are checked out. */
  submodules?: Submodule[];
}

/** A finding of an earlier review, as far as a comment's marker remembers it. */
export interface EarlierFinding {
  fingerprint: string;
  rule: string;
  path: string;
  function: string;
}

/** `mended`: its function was analysed in full, and the fault is gone. `deleted`: its function is gone. */
export type Fate = "mended" | "deleted" | "suppressed";

/** By fingerprint. A finding that is still there, or may be, has no entry. */
export type Fates = Partial<Record<string, Fate>>;

export interface FollowUpOptions extends ReviewOptions {
  /** The findings whose fates the outcome is to give. */
  earlier?: EarlierFinding[];
}

export interface CheckOptions extends CommonOptions {
  paths: string[];
}

/** The two revisions of a review, named for people. */
export interface Compared {
  base: string;
  head: string;
}

export interface Outcome {
  report: Report;
  /** Absent in `check`. */
  compared?: Compared;
  fates?: Fates;
  /** In `check`, the files that it was asked about. */
  checked?: string[];
  /** The functions that `coverage.analyzed` counts. */
  analyzed: Lines[];
  settings: Settings;
  /** The folder that the report's paths are relative to. */
  root: string;
  /** The bytes of each file that a finding names, as they were analysed. */
  sources: Map<string, Buffer>;
  /** Each fix of the report byte for byte, for `writeFixes`. */
  splices?: ReadonlyMap<Fix, Splice[]>;
  /** Milliseconds spent in each stage. */
  timings: Record<string, number>;
}

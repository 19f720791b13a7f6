/** A file in a snapshot. `id` is its git blob, or empty for a file that is read from disk. */
export interface FileEntry {
  path: string;
  id: string;
}

export interface Changes {
  written: FileEntry[];
  removed: string[];
}

/** Returns undefined for a file that is absent or past the size limit. */
export type ReadFile = (entry: FileEntry) => Buffer | undefined;

/** One revision's source files. Reading is synchronous, so that no `await` spreads through the analysis. */
export interface Snapshot {
  /** Equal ids mean equal content. */
  id: string;
  list(): FileEntry[];
  /** Undefined when the other snapshot cannot be reached from here. */
  changesSince(id: string): Promise<Changes | undefined>;
  read: ReadFile;
  /** Reads many files faster than `read` would, in order. The bytes last only until `visit` returns. */
  readEach(entries: FileEntry[], visit: (entry: FileEntry, bytes: Buffer | undefined, isAbsent: boolean) => void): void;
}

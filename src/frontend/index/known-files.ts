/**
 * One object for each version of a file, whichever index it is found in. Results are keyed by these objects and their
 * definitions, so this is what lets one review use the results of another.
 */
import type { FileEntry } from "../../base/core/snapshot.js";
import { DamagedCache } from "./cache.js";
import { IndexedFile, type FileParts } from "./definition.js";
import type { Outline } from "./outline.js";

/** A file's text is held as bytes and as a string, and often with its lines and definitions. */
const BYTES_PER_SOURCE_BYTE = 3;
const BYTES_PER_FILE = 1500;

interface Version {
  file: IndexedFile;
  /** Where the present review can read it. */
  parts: FileParts | undefined;
}

export class KnownFiles {
  /** Roughly how much memory they take. */
  bytes = 0;
  /** Git could not deliver some file, which then counted as empty. It may be there next time. */
  isIncomplete = false;
  private readonly versions = new Map<string, Version>();
  private readonly outlines = new Map<string, Outline>();
  private open: Version[] = [];

  /** A file on disk has no id, and is new each time. */
  file(entry: FileEntry, parts: FileParts): IndexedFile {
    if (entry.id === "") return new IndexedFile(entry.path, parts);
    const version = this.versions.get(keyOf(entry)) ?? this.add(entry);
    version.parts = parts;
    this.open.push(version);
    return version.file;
  }

  outlineOf(entry: FileEntry): Outline | undefined {
    return this.outlines.get(keyOf(entry));
  }

  /** For a file that is in no stored segment, and that the next review would outline again. */
  keepOutline(entry: FileEntry, outline: Outline): void {
    if (entry.id === "" || this.outlineOf(entry)) return;
    this.outlines.set(keyOf(entry), outline);
    this.bytes += BYTES_PER_FILE + outline.rows.byteLength + outline.keys.byteLength;
  }

  /** Lets go of the review's repository and segments, which are about to be closed. */
  close(): void {
    for (const version of this.open) version.parts = undefined;
    this.open = [];
  }

  private add({ path, id }: FileEntry): Version {
    // A result is used only once its lookups have been made again, and those open every file that it refers to.
    const parts = (): FileParts => {
      if (!version.parts) throw new DamagedCache(`what is remembered of ${path}`);
      return version.parts;
    };
    const bytes = (): Buffer | undefined => {
      const read = parts().bytes();
      this.isIncomplete ||= !read;
      this.bytes += (read?.length ?? 0) * BYTES_PER_SOURCE_BYTE;
      return read;
    };
    // A view of the rows would keep their whole segment alive.
    const rows = (): Int32Array => {
      const copy = parts().rows().slice();
      this.bytes += copy.byteLength;
      return copy;
    };
    const file = new IndexedFile(path, { bytes, rows, includes: () => parts().includes() });
    const version: Version = { file, parts: undefined };
    this.versions.set(keyOf({ path, id }), version);
    this.bytes += BYTES_PER_FILE;
    return version;
  }
}

function keyOf({ path, id }: FileEntry): string {
  return `${id} ${path}`;
}

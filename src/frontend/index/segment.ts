/** A hash table from keys to rows, with the outlines of a set of files, laid out so that a lookup reads only a little. */
import type { FileEntry } from "../../base/core/snapshot.js";
import { hashName, keyOf, Space } from "./keys.js";
import type { Outline } from "./outline.js";
import { NO_ROW } from "./rows.js";

export interface OutlinedFile extends FileEntry {
  outline: Outline;
}

export interface SegmentHeader {
  /** The snapshot of the segment beneath this one, whose files in `replaced` no longer count. */
  parent: string | undefined;
  replaced: string[];
  /** Some files whose blobs git did not have. The segment is out of date once one of them arrives. */
  absent: FileEntry[];
}

/** A segment's 32-bit words, in memory or on disk. */
export interface Words {
  at(offset: number): number | undefined;
  subarray(start: number, end: number): Int32Array;
}

export interface Hit {
  file: number;
  row: number;
}

const PREAMBLE_WORDS = 4;
const ENTRY_WORDS = 3;
const ENTRIES_PER_BUCKET = 4;

/** Each file has these. All the names come first, then all the includes, so that a search through headers reads little. */
const enum Part {
  name = 0,
  includes = 1,
  rows = 2,
}
const PARTS = 3;

/** Neither a path nor a line of a file holds this. */
const SEPARATOR = "\0";

function wordsFor(text: string): number {
  return (Buffer.byteLength(text) + 4) >> 2;
}

/** Words: preamble, header, bucket starts, entries, the starts of the files' parts, and those parts. */
export function encodeSegment(header: SegmentHeader, files: OutlinedFile[]): Int32Array {
  const headerText = JSON.stringify(header);
  const names = files.map(({ path, id }) => path + SEPARATOR + id);
  const includes = files.map(({ outline }) => outline.includes.join(SEPARATOR));
  const entryCount = files.reduce((sum, { outline }) => sum + outline.keys.length / 2 + 1, 0);
  const buckets = 2 ** Math.ceil(Math.log2(entryCount / ENTRIES_PER_BUCKET + 2));
  const directory = PREAMBLE_WORDS + wordsFor(headerText);
  const entries = directory + buckets + 1;
  const partStarts = entries + entryCount * ENTRY_WORDS;
  const starts = [partStarts + files.length * PARTS + 1];
  const reserve = (count: number): void => void starts.push((starts.at(-1) as number) + count);
  for (const text of [...names, ...includes]) reserve(wordsFor(text));
  for (const { outline } of files) reserve(outline.rows.length);
  const startOf = (part: Part, file: number): number => starts[part * files.length + file] as number;
  const words = new Int32Array(starts.at(-1) as number);
  const bytes = Buffer.from(words.buffer);
  words.set([directory, buckets, entryCount, files.length]);
  bytes.write(headerText, PREAMBLE_WORDS * 4);
  words.set(starts, partStarts);
  files.forEach(({ outline }, file) => {
    bytes.write(names[file] as string, startOf(Part.name, file) * 4);
    bytes.write(includes[file] as string, startOf(Part.includes, file) * 4);
    words.set(outline.rows, startOf(Part.rows, file));
  });
  fillTable(words.subarray(directory, entries), words.subarray(entries, partStarts), files);
  return words;
}

/** A key's bucket is its highest bits. There are two buckets or more, and a power of two. */
function bucketShift(buckets: number): number {
  return Math.clz32(buckets) + 1;
}

/** Sorts the keys into their buckets by counting. Filling each bucket from its end turns the ends into starts. */
function fillTable(ends: Int32Array, entries: Int32Array, files: OutlinedFile[]): void {
  const shift = bucketShift(ends.length - 1);
  const count = (keys: Int32Array): void => {
    for (let at = 0; at < keys.length; at += 2) (ends[(keys[at] as number) >>> shift] as number)++;
  };
  const place = (keys: Int32Array, file: number): void => {
    for (let at = 0; at < keys.length; at += 2) {
      const entry = --(ends[(keys[at] as number) >>> shift] as number) * ENTRY_WORDS;
      entries[entry] = keys[at] as number;
      entries[entry + 1] = file;
      entries[entry + 2] = keys[at + 1] as number;
    }
  };
  const names = new Int32Array(2 * files.length).fill(NO_ROW);
  files.forEach(({ path }, file) => (names[2 * file] = fileNameKey(path.slice(path.lastIndexOf("/") + 1))));
  count(names);
  files.forEach(({ outline }) => count(outline.keys));
  for (let bucket = 1; bucket < ends.length; bucket++) (ends[bucket] as number) += ends[bucket - 1] as number;
  files.forEach(({ outline }, file) => {
    place(names.subarray(2 * file, 2 * file + 2), file);
    place(outline.keys, file);
  });
}

export function fileNameKey(baseName: string): number {
  return keyOf(Space.fileName, hashName(baseName.replace(/\.(in|cmake)$/, "")));
}

export class Segment {
  readonly header: SegmentHeader;
  readonly fileCount: number;
  private readonly shift: number;
  private readonly directory: number;
  private readonly entries: number;
  private readonly partStarts: number;

  constructor(private readonly words: Words) {
    const [directory = 0, buckets = 0, entryCount = 0, fileCount = 0] = words.subarray(0, PREAMBLE_WORDS);
    this.header = JSON.parse(textsIn(words.subarray(PREAMBLE_WORDS, directory)).join()) as SegmentHeader;
    this.fileCount = fileCount;
    this.shift = bucketShift(buckets);
    this.directory = directory;
    this.entries = directory + buckets + 1;
    this.partStarts = this.entries + entryCount * ENTRY_WORDS;
  }

  find(key: number): Hit[] {
    const bucket = this.directory + (key >>> this.shift);
    const end = this.entries + this.word(bucket + 1) * ENTRY_WORDS;
    const hits: Hit[] = [];
    for (let at = this.entries + this.word(bucket) * ENTRY_WORDS; at < end; at += ENTRY_WORDS)
      if (this.word(at) === key) hits.push({ file: this.word(at + 1), row: this.word(at + 2) });
    return hits;
  }

  entry(file: number): FileEntry {
    const name = textsIn(this.part(file, Part.name));
    return { path: name[0] as string, id: name[1] ?? "" };
  }

  includes(file: number): string[] {
    return textsIn(this.part(file, Part.includes));
  }

  rows(file: number): Int32Array {
    return this.part(file, Part.rows);
  }

  private word(offset: number): number {
    return this.words.at(offset) as number;
  }

  private part(file: number, part: Part): Int32Array {
    const at = this.partStarts + part * this.fileCount + file;
    return this.words.subarray(this.word(at), this.word(at + 1));
  }
}

/** The padding is separators too. */
function textsIn({ buffer, byteOffset, byteLength }: Int32Array): string[] {
  return Buffer.from(buffer, byteOffset, byteLength).toString().split(SEPARATOR).filter(Boolean);
}

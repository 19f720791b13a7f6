import type { FileEntry, Snapshot } from "../../base/core/snapshot.js";
import type { SegmentCache } from "./cache.js";
import type { KnownFiles } from "./known-files.js";
import { Layer } from "./layer.js";
import { outline } from "./outline.js";
import { encodeSegment, Segment, type OutlinedFile, type SegmentHeader } from "./segment.js";

/** Each lookup asks every layer, so the changes in a longer stack are outlined again as one. */
const MAX_STACKED_SEGMENTS = 6;
/** Fewer changed files than this are outlined again each time rather than stored. */
const MIN_STORED_FILES = 12;
/** Absent blobs that each review asks git for again. A partial clone may lack thousands, which mostly arrive together. */
const MAX_WATCHED_BLOBS = 8;

export interface IndexRequest {
  snapshot: Snapshot;
  cache: SegmentCache;
  known: KnownFiles;
  /** Names the repository, to find the index of a nearby revision. */
  repository: string;
  /** The folder of a submodule, with its final slash. */
  prefix: string;
  onProgress: (done: number, total: number) => void;
}

/**
 * Finds how to get a snapshot's index: from the cache, as the changes over a cached one, or by building it whole. The
 * function that it returns does so, and gives the layers top first.
 */
export async function locateLayers(request: IndexRequest): Promise<() => Layer[]> {
  const { snapshot, known, prefix } = request;
  const origin = [prefix, snapshot.id];
  const layersOf = (stack: Segment[]): Layer[] =>
    stack.map((segment) => new Layer(segment, snapshot.read, known, origin, prefix));
  const exact = loadStack(request, snapshot.id);
  if (exact) return () => layersOf(exact);
  const nearby = nearbyStack(request);
  const changes = nearby && (await snapshot.changesSince(nearby.id));
  if (!nearby || !changes || changes.written.length > (nearby.stack.at(-1)?.fileCount ?? 0) / 2)
    return () => layersOf([build(request, { parent: undefined, replaced: [] }, snapshot.list())]);
  const replaced = [...changes.written.map(({ path }) => path), ...changes.removed];
  return () => layersOf([build(request, { parent: nearby.id, replaced }, changes.written), ...nearby.stack]);
}

/** The segments to build on: the repository's latest or, when that stack is full, only the whole tree beneath it. */
function nearbyStack(request: IndexRequest): { id: string; stack: Segment[] } | undefined {
  const id = request.cache.latest(request.repository);
  const stack = id === undefined ? undefined : loadStack(request, id);
  if (id === undefined || !stack) return undefined;
  return stack.length < MAX_STACKED_SEGMENTS
    ? { id, stack }
    : { id: stack.at(-2)?.header.parent ?? id, stack: stack.slice(-1) };
}

function loadStack({ cache, snapshot }: IndexRequest, top: string): Segment[] | undefined {
  const stack: Segment[] = [];
  for (let next: string | undefined = top; next !== undefined; next = stack.at(-1)?.header.parent) {
    const segment = stack.length < MAX_STACKED_SEGMENTS ? cache.load(next) : undefined;
    if (!segment || segment.header.absent.some((entry) => snapshot.read(entry))) return undefined;
    stack.push(segment);
  }
  return stack;
}

function build(
  { snapshot, cache, known, repository, onProgress }: IndexRequest,
  header: Omit<SegmentHeader, "absent">,
  entries: FileEntry[],
): Segment {
  const files: OutlinedFile[] = [];
  const absent: FileEntry[] = [];
  const unread: FileEntry[] = [];
  for (const entry of entries) {
    const earlier = known.outlineOf(entry);
    if (earlier) files.push({ ...entry, outline: earlier });
    else unread.push(entry);
  }
  if (unread.length > 0) onProgress(files.length, entries.length);
  snapshot.readEach(unread, ({ path, id }, bytes, isAbsent) => {
    if (isAbsent && absent.length < MAX_WATCHED_BLOBS) absent.push({ path, id });
    if (bytes) files.push({ path, id, outline: outline(path, bytes) });
    onProgress(files.length, entries.length);
  });
  const words = encodeSegment({ ...header, absent }, files);
  if (header.parent === undefined || entries.length >= MIN_STORED_FILES) {
    cache.store(snapshot.id, words);
    cache.setLatest(repository, snapshot.id);
  } else for (const file of files) known.keepOutline(file, file.outline);
  return new Segment(words);
}

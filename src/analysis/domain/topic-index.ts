import { cached } from "../../base/core/collections.js";
import type { ObjectState } from "./object-state.js";
import type { Range } from "./range.js";
import { Value } from "./value.js";

/** What a step may ask a table about: the entries that lie under a value or point there, or those of one kind. */
export type Topic = Value | "copy" | "invalid" | "filled";

/** What a state has for a cell, for an object and for a fact. */
export type Entry = Value | ObjectState | Range;

function topicsOf(key: Value, entry: Entry): Topic[] {
  const topics: Topic[] = lineageOf(key);
  if (entry instanceof Value) {
    topics.push(...[entry, ...(entry.closure?.lent ?? [])].flatMap(lineageOf));
    if (key.kind === "variable" && entry.kind === "content") topics.push("copy");
  } else if ("obligation" in entry) {
    if (entry.invalidation) topics.push("invalid");
    if (entry.acquisition?.argument) topics.push("filled");
  } else topics.push(...lineageOf(key.other));
  return topics;
}

/** A value, and all that it is reached from. */
function lineageOf(value: Value | undefined): Value[] {
  return value ? [value, ...lineageOf(value.base)] : [];
}

const NO_KEYS = new Set<Value>();

/** The keys of one large `Table` by their topics, and what has changed there. */
export class TopicIndex<T extends Entry> {
  private readonly keys = new Map<Topic, Set<Value>>();
  /** Undefined until someone first asks. */
  private changes: [key: Value, entry: T][] | undefined;

  add(key: Value, entry: T): void {
    for (const topic of topicsOf(key, entry)) cached(this.keys, topic, () => new Set<Value>()).add(key);
    this.changes?.push([key, entry]);
  }

  remove(key: Value, entry: T): void {
    for (const topic of topicsOf(key, entry)) this.keys.get(topic)?.delete(key);
    this.changes?.push([key, entry]);
  }

  about(topic: Topic): ReadonlySet<Value> {
    return this.keys.get(topic) ?? NO_KEYS;
  }

  /** The entries that came or went since this was last called. */
  takeChanges(): [key: Value, entry: T][] | undefined {
    const { changes } = this;
    this.changes = [];
    return changes;
  }
}

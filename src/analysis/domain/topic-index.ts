import { cached, NONE } from "../../base/core/collections.js";
import type { Value } from "./value.js";

/** What a step may ask a table about: the entries that lie under a value or point there, or those of one kind. */
export type Topic = Value | "copy" | "invalid" | "filled";

export type Topics<T> = (key: Value, entry: T) => Topic[];

/** A value, and all that it is reached from. */
export function lineageOf(value: Value | undefined): Value[] {
  return value ? [value, ...lineageOf(value.base)] : [];
}

/** The keys of one large `Table` by their topics, and what has changed there. */
export class TopicIndex<T> {
  private readonly keys = new Map<Topic, Set<Value>>();
  /** Undefined until someone first asks. */
  private changes: [key: Value, entry: T][] | undefined;

  constructor(private readonly topicsOf: Topics<T>) {}

  add(key: Value, entry: T): void {
    for (const topic of this.topicsOf(key, entry)) cached(this.keys, topic, () => new Set<Value>()).add(key);
    this.changes?.push([key, entry]);
  }

  remove(key: Value, entry: T): void {
    for (const topic of this.topicsOf(key, entry)) this.keys.get(topic)?.delete(key);
    this.changes?.push([key, entry]);
  }

  about(topic: Topic): Iterable<Value> {
    return this.keys.get(topic) ?? NONE;
  }

  /** The entries that came or went since this was last called. */
  takeChanges(): [key: Value, entry: T][] | undefined {
    const { changes } = this;
    this.changes = [];
    return changes;
  }
}

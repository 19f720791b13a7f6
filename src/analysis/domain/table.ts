import type { Meter } from "./meter.js";
import { PlaceIndex } from "./place-index.js";
import { TopicIndex, type Entry, type Topic } from "./topic-index.js";
import type { Value } from "./value.js";

/** Closing gaps moves the entries, which then have to be searched for. */
const MAX_GAPS = 8;
/** So many keys are searched sooner than they are indexed. */
const MAX_UNINDEXED = 32;
/** Indexing by topic costs about as much as this many walks, and is lost to a copy. Most tables never get that far. */
const WALKS_PER_INDEXING = 64;
/** Looking one entry up takes about as long as walking past this many. */
const WORK_PER_LOOKUP = 8;

/**
 * A map from values, in the order of insertion. States are copied at each branch and compared at each join, which a
 * `Map` does slowly. Copies keep their entries in the same places, so a key mostly lies where it was last found.
 */
export class Table<T extends Entry> {
  private topics: TopicIndex<T> | undefined = undefined;
  private walks = 0;

  constructor(
    private readonly meter: Meter,
    /** A deleted entry leaves a gap, so that deleting does not disturb a walk. */
    private places: (Value | undefined)[] = [],
    private entries: T[] = [],
    public size = 0,
    private index: PlaceIndex | undefined = undefined,
  ) {}

  clone(): Table<T> {
    if (this.places.length > this.size + MAX_GAPS + (this.size >> 2)) {
      this.entries = this.entries.filter((_, at) => this.places[at]);
      this.places = this.keys();
      this.index = undefined;
    }
    this.meter.work += this.size;
    return new Table(this.meter, this.places.slice(), this.entries.slice(), this.size, this.index);
  }

  get(key: Value): T | undefined {
    const at = this.placeOf(key);
    return at < 0 ? undefined : this.entries[at];
  }

  has(key: Value): boolean {
    return this.placeOf(key) >= 0;
  }

  set(key: Value, entry: T): void {
    const at = this.placeOf(key);
    if (at >= 0) this.topics?.remove(key, this.entries[at] as T);
    this.topics?.add(key, entry);
    if (at >= 0) this.entries[at] = entry;
    else {
      key.lastPlace = this.places.push(key) - 1;
      this.entries.push(entry);
      this.size++;
      if (this.index?.add(key, key.lastPlace) === false) this.index = undefined;
    }
  }

  delete(key: Value): void {
    const { places, entries } = this;
    const at = this.placeOf(key);
    if (at < 0) return;
    this.topics?.remove(key, entries[at] as T);
    places[at] = undefined;
    this.size--;
    while (places.length > 0 && places[places.length - 1] === undefined) {
      places.pop();
      entries.pop();
    }
  }

  /** `visit` may change the table, but not clone it. */
  forEach(visit: (entry: T, key: Value) => unknown): void {
    const { places, entries } = this;
    this.meter.work += places.length;
    for (let at = 0; at < places.length; at++) {
      const key = places[at];
      if (key !== undefined) visit(entries[at] as T, key);
    }
  }

  some(test: (entry: T, key: Value) => boolean): boolean {
    const { places, entries } = this;
    for (let at = 0; at < places.length; at++) {
      const key = places[at];
      if (key === undefined || !test(entries[at] as T, key)) continue;
      this.meter.work += at;
      return true;
    }
    this.meter.work += places.length;
    return false;
  }

  /** Visits at least the entries about `topic`, in order. A large table spares the others, so `visit` must ignore them. */
  forEachAbout(topic: Topic, visit: (entry: T, key: Value) => unknown): void {
    const few = this.fewAbout(topic);
    if (!few) return this.forEach(visit);
    const keys = [...few].sort((a, b) => this.placeOf(a) - this.placeOf(b));
    this.meter.work += keys.length * WORK_PER_LOOKUP;
    for (const key of keys) if (this.has(key)) visit(this.get(key) as T, key);
  }

  /** Like `some`, for a test that only entries about `topic` can pass. */
  someAbout(topic: Topic, test: (entry: T, key: Value) => boolean): boolean {
    const few = this.fewAbout(topic);
    if (!few) return this.some(test);
    for (const key of few) {
      this.meter.work += WORK_PER_LOOKUP;
      if (test(this.get(key) as T, key)) return true;
    }
    return false;
  }

  /** The entries that came or went since the last call. Undefined if the table has kept no record. */
  takeChanges(): [key: Value, entry: T][] | undefined {
    return this.indexed()?.takeChanges();
  }

  /** Tests the keys that `other` lacks or has another entry for, in order. */
  someDifference(other: Table<T>, test: (entry: T, theirs: T | undefined, key: Value) => boolean): boolean {
    const { places, entries } = this;
    this.meter.work += places.length;
    for (let at = 0; at < places.length; at++) {
      const key = places[at];
      if (key === undefined) continue;
      const theirs = at < other.places.length && other.places[at] === key ? other.entries[at] : other.get(key);
      if (theirs !== entries[at] && test(entries[at] as T, theirs, key)) return true;
    }
    return false;
  }

  differences(other: Table<T>): Value[] {
    const keys: Value[] = [];
    this.someDifference(other, (_entry, _theirs, key) => {
      keys.push(key);
      return false;
    });
    return keys;
  }

  keys(): Value[] {
    this.meter.work += this.places.length;
    return this.places.filter((key) => key !== undefined);
  }

  private fewAbout(topic: Topic): ReadonlySet<Value> | undefined {
    const keys = this.indexed()?.about(topic);
    return keys && keys.size * WORK_PER_LOOKUP < this.size ? keys : undefined;
  }

  private indexed(): TopicIndex<T> | undefined {
    if (this.topics || this.size <= MAX_UNINDEXED || ++this.walks < WALKS_PER_INDEXING) return this.topics;
    const topics = new TopicIndex<T>();
    this.forEach((entry, key) => topics.add(key, entry));
    return (this.topics = topics);
  }

  private placeOf(key: Value): number {
    const { places } = this;
    const last = key.lastPlace;
    if (last < 0 || (last < places.length && places[last] === key)) return last;
    const at =
      places.length > MAX_UNINDEXED ? (this.index ??= new PlaceIndex(places)).find(key, places) : places.indexOf(key);
    if (at >= 0) key.lastPlace = at;
    return at;
  }
}

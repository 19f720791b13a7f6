import { expect, test } from "@jest/globals";
import { LimitExceeded } from "../../src/base/core/limits.js";
import { DEFAULT_SETTINGS } from "../../src/base/core/settings.js";
import { input, query } from "../../src/queries/query.js";
import { Reader } from "../../src/queries/reader.js";
import { Store } from "../../src/queries/store.js";

class Shelf {
  readonly reader: Reader;

  constructor(
    store: Store,
    readonly lists: Record<string, number[]>,
  ) {
    this.reader = new Reader(store, this);
  }
}

const list = input("list", ({ lists }: Shelf, name: string) => lists[name] ?? []);
const sum = query(
  "sum",
  (shelf: Shelf, name: string) => {
    if (list(shelf, name).length > 3) throw new LimitExceeded("too long");
    return list(shelf, name).reduce((a, b) => a + b, 0);
  },
  { isSame: Object.is },
);
const label = query("label", (shelf: Shelf, name: string) => {
  try {
    return `${name}: ${sum(shelf, name)}`;
  } catch {
    return `${name}: unknown`;
  }
});

function labelsOf(...versions: number[][]) {
  const store = new Store(DEFAULT_SETTINGS);
  const labels = versions.map((a) => label(new Shelf(store, { a }), "a"));
  return { labels, computed: store.computations.get("label") };
}

test("a result is reused where an inner query comes out the same", () => {
  expect(labelsOf([1, 2], [2, 1], [4])).toEqual({ labels: ["a: 3", "a: 3", "a: 4"], computed: 2 });
});

test("a name that had no entry is a read like any other", () => {
  expect(labelsOf([], [5]).labels).toEqual(["a: 0", "a: 5"]);
});

test("a query that catches an error rests on what the failed one read", () => {
  expect(labelsOf([1, 1, 1, 1], [1]).labels).toEqual(["a: unknown", "a: 1"]);
  expect(labelsOf([1], [1, 0, 0, 0]).labels).toEqual(["a: 1", "a: unknown"]);
});

test("only the latest few versions of a result are kept", () => {
  expect(labelsOf([1], [2], [3], [4], [1]).computed).toBe(4);
  expect(labelsOf([1], [2], [3], [4], [5], [1]).computed).toBe(6);
});

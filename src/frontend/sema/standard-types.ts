/** The classes of the C++ standard library: their categories and what their methods give. */
import {
  categoryOf,
  elementOf,
  INTEGER,
  plainType,
  pointee,
  pointerTo,
  referenceTo,
  STRING,
  UNKNOWN,
  withoutReference,
  type Category,
  type Type,
} from "./type.js";

function table<T>(rows: [T, string][]): ReadonlyMap<string, T> {
  return new Map(rows.flatMap(([value, names]) => names.split(" ").map((name): [string, T] => [name, value])));
}

export const STANDARD_CLASSES = table<Category>([
  ["unique", "unique_ptr auto_ptr"],
  ["shared", "shared_ptr"],
  ["string", "string wstring basic_string u8string u16string u32string"],
  ["vector", "vector small_vector InlinedVector fbvector"],
  ["deque", "deque queue stack"],
  [
    "nodes",
    "list forward_list map multimap set multiset unordered_map unordered_multimap unordered_set unordered_multiset",
  ],
  ["nodes", "flat_hash_map flat_hash_set node_hash_map node_hash_set F14FastMap F14FastSet F14NodeMap F14NodeSet"],
  ["view", "string_view wstring_view basic_string_view span"],
  ["iterator", "iterator const_iterator reverse_iterator const_reverse_iterator"],
  ["optional", "optional"],
  ["function", "function"],
  ["record", "pair array thread ostringstream stringstream istringstream"],
]);

/** What adding an element does to a container's other elements: they move, or only iterators are spoiled, or neither. */
export function growthOf(container: Type): "growth" | "rehash" | undefined {
  const category = categoryOf(container);
  if (category === "vector" || category === "string" || /^(flat_hash|F14Fast)/.test(container.name)) return "growth";
  return /^(deque|unordered|node_hash|F14Node)/.test(container.name) ? "rehash" : undefined;
}

/** What a method does to its container or owner. */
export type MethodRole =
  /** Gives a pointer to the contents. */
  | "data"
  | "iterator"
  /** Gives a reference to an element. */
  | "element"
  /** May move the contents. */
  | "grow"
  /** Destroys or replaces all the contents, and so makes a moved-from object usable again. */
  | "refill"
  | "erase"
  | "pop"
  | "swap"
  | "measure";

export const METHOD_ROLES = table<MethodRole>([
  ["data", "data c_str constData"],
  ["iterator", "begin cbegin rbegin crbegin end cend rend crend find lower_bound upper_bound"],
  ["element", "operator[] at front back top"],
  [
    "grow",
    "push_back emplace_back push_front emplace_front push emplace emplace_hint try_emplace insert insert_or_assign rehash append resize reserve shrink_to_fit replace operator+=",
  ],
  ["refill", "clear assign operator="],
  ["erase", "erase"],
  ["pop", "pop_back pop_front pop"],
  ["swap", "swap splice merge extract"],
  ["measure", "size length empty count contains capacity compare"],
]);

export function standardMethodType(receiver: Type, name: string): Type {
  const category = categoryOf(receiver);
  if (category === "unique" || category === "shared")
    return name === "get" || name === "release" ? pointerTo(pointee(receiver)) : INTEGER;
  if (category === "optional")
    return name === "value" ? referenceTo(pointee(receiver)) : /^(has_value|ok)$/.test(name) ? INTEGER : UNKNOWN;
  if (name === "substr" || name === "subspan") return withoutReference(receiver);
  if (name === "str" && receiver.name.endsWith("stream")) return STRING;
  if (name === "find" && (category === "string" || category === "view")) return INTEGER;
  const role = METHOD_ROLES.get(name);
  if (role === "data") return pointerTo(elementOf(receiver));
  if (role === "element" || name === "emplace_back") return referenceTo(pointee(receiver));
  if (role === "measure") return INTEGER;
  const givesIterator =
    role === "iterator" || (category !== "string" && role === "erase") || (category === "vector" && name === "insert");
  return givesIterator ? plainType("iterator", "iterator", { args: [elementOf(receiver)] }) : UNKNOWN;
}

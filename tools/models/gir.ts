/** The functions and types that GObject Introspection's `.gir` files describe. */
import { readFileSync } from "node:fs";
import { DOMParser, type Element } from "@xmldom/xmldom";

/** A parameter or a result. */
export interface Slot {
  /** With its namespace, as `GLib.Variant`, unless it is a basic one such as `utf8`. Of a C array, the elements'. */
  type: string;
  cType: string;
  isArray: boolean;
  isZeroTerminated: boolean;
  transfer: string;
  direction: string;
  isInstance: boolean;
  /** The caller provides the memory of an output. */
  isInPlace: boolean;
  isNullable: boolean;
}

export interface GirFunction {
  name: string;
  /** The type whose method or constructor it is. */
  owner: string | undefined;
  parameters: Slot[];
  result: Slot;
  throws: boolean;
  isVariadic: boolean;
  /** Bindings cannot call the others, so nobody has had to get their annotations right. */
  isIntrospectable: boolean;
}

export interface GirType {
  kind: string;
  cType: string;
  symbolPrefix: string;
  /** A class with a count of its own, as `GParamSpec` is, and no `GObject`. */
  isFundamental: boolean;
}

export interface Repository {
  functions: GirFunction[];
  types: Map<string, GirType>;
}

const CALLABLES = ["function", "method", "constructor"];

function childrenOf(element: Element | undefined, ...tags: string[]): Element[] {
  return [...(element?.childNodes ?? [])].filter((node): node is Element => tags.includes(node.nodeName));
}

function slotOf(element: Element, namespace: string): Slot {
  const [outer] = childrenOf(element, "type", "array");
  const isArray = outer?.nodeName === "array" && !outer.hasAttribute("name");
  const name = (isArray ? childrenOf(outer, "type")[0] : outer)?.getAttribute("name") ?? "";
  const terminated = outer?.getAttribute("zero-terminated");
  return {
    type: /^[A-Z]\w*$/.test(name) && name !== "GType" ? `${namespace}.${name}` : name,
    cType: outer?.getAttribute("c:type") ?? "",
    isArray,
    isZeroTerminated: isArray && (terminated ? terminated === "1" : !outer.hasAttribute("length")),
    transfer: element.getAttribute("transfer-ownership") ?? "",
    direction: element.getAttribute("direction") ?? "in",
    isInstance: element.nodeName === "instance-parameter",
    isInPlace: element.getAttribute("caller-allocates") === "1",
    isNullable: element.hasAttribute("nullable"),
  };
}

function functionOf(element: Element, namespace: string, owner: string | undefined): GirFunction {
  const parameters = childrenOf(childrenOf(element, "parameters")[0], "instance-parameter", "parameter");
  return {
    name: element.getAttribute("c:identifier") ?? "",
    owner,
    parameters: parameters.map((parameter) => slotOf(parameter, namespace)),
    result: slotOf(childrenOf(element, "return-value")[0]!, namespace),
    throws: element.hasAttribute("throws"),
    isVariadic: parameters.some((parameter) => childrenOf(parameter, "varargs").length > 0),
    isIntrospectable: element.getAttribute("introspectable") !== "0",
  };
}

export function readGirs(paths: string[]): Repository {
  const repository: Repository = { functions: [], types: new Map() };
  for (const path of paths) {
    const document = new DOMParser().parseFromString(readFileSync(path, "utf8"), "text/xml");
    const space = document.getElementsByTagName("namespace")[0]!;
    const namespace = space.getAttribute("name")!;
    const addFunctions = (parent: Element, owner?: string): void => {
      for (const callable of childrenOf(parent, ...CALLABLES))
        if (!callable.hasAttribute("moved-to")) repository.functions.push(functionOf(callable, namespace, owner));
    };
    addFunctions(space);
    for (const type of childrenOf(space, "class", "interface", "record", "union", "callback")) {
      const name = `${namespace}.${type.getAttribute("name")}`;
      repository.types.set(name, {
        kind: type.nodeName,
        cType: type.getAttribute("c:type") ?? "",
        symbolPrefix: type.getAttribute("c:symbol-prefix") ?? "",
        isFundamental: type.hasAttribute("glib:fundamental"),
      });
      addFunctions(type, name);
    }
  }
  return repository;
}

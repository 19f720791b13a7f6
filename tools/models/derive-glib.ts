/**
 * `npm run derive:glib -- [DIR]`: writes glib-introspected.json from the `.gir` files of GLib, GObject and GIO.
 * It leaves out the names in glib.json, which has what the annotations get wrong or cannot say.
 */
import { join } from "node:path";
import type { Behaviour, FunctionModel, Output } from "../../src/base/core/model.js";
import { readGirs, type GirFunction, type Slot } from "./gir.js";
import { namesIn, readLibrary, writeLibrary } from "./library-file.js";

const FILES = ["GLib-2.0.gir", "GObject-2.0.gir", "GModule-2.0.gir", "Gio-2.0.gir"];
const TEXT = "malloc/GLib";
/** Floating types other than `GVariant`, and records whose `free` is not all there is to their ownership. */
const UNTRACKED =
  /^(GObject\.(Closure|ParamSpec|Value|TypeClass)|GLib\.(Hook|Node|Scanner|Thread|OptionGroup|TestLog))/;
/** Types whose functions only move pointers around. glib.json has those that matter. */
const SKIPPED = /^g_(atomic|once|pointer_bit|hook|trash|node|test|type|slice|rc_box|atomic_rc_box|ref_string|private)_/;
const QUERIES = /_(get|dup|is|has|peek|to|n|print|equal|compare|hash|lookup|contains|size|length|matches|check)(_|$)/;
/** These go on using their object without a reference of their own, or set it to work for as long as it lives. */
const NEEDS_ITS_OBJECT = /_(set_default|push_current|export|start|register|hold|watch|activate|add_(any_)?inet_port)$/;
const COPIES_ITS_DATA = /_(write|write_all|read|read_all|lookup|contains|find|equal|hash|compare|update|for_data)$/;

const { functions, types } = readGirs(FILES.map((file) => join(process.argv[2] ?? "/usr/share/gir-1.0", file)));
const handWritten = readLibrary("glib.json");
const taken = new Set(namesIn(handWritten));

function isReleaser({ name, owner, parameters }: GirFunction): boolean {
  return /_(unref|free)$/.test(name) && parameters.length === 1 && parameters[0]!.type === owner;
}

/** Whether each family's objects are counted. */
const families = new Map<string, boolean>();
for (const { releases } of handWritten.functions) if (releases) families.set(releases.family, !!releases.counted);
for (const { owner, name } of functions.filter(isReleaser)) {
  const { cType } = types.get(owner!)!;
  if (!UNTRACKED.test(owner!) && !SKIPPED.test(name) && !taken.has(name))
    families.set(cType, families.get(cType) === true || name.endsWith("unref"));
}

function isText({ type }: Slot): boolean {
  return type === "utf8" || type === "filename";
}

function familyOf(slot: Slot): string | undefined {
  if (slot.isArray) return isText(slot) && slot.transfer === "full" ? "malloc/GStrv" : TEXT;
  if (isText(slot)) return slot.cType.includes("const") ? undefined : TEXT;
  const type = types.get(slot.type);
  if (!type || UNTRACKED.test(slot.type)) return undefined;
  if (type.kind === "class" || type.kind === "interface") return type.isFundamental ? undefined : "GObject";
  return families.has(type.cType) ? type.cType : undefined;
}

function ownerOf({ name }: GirFunction, slot: Slot): NonNullable<Behaviour["allocates"]> | undefined {
  const family = slot.transfer === "none" ? undefined : familyOf(slot);
  if (family === undefined) return undefined;
  return families.get(family) ? { family, reference: /_new(_|$)/.test(name) ? "sole" : "shared" } : { family };
}

function roleOf({ name }: GirFunction, slot: Slot): "borrows" | "keeps" | "takes" | "sinks" {
  const family = familyOf(slot);
  if (slot.direction === "inout") return "keeps";
  if (slot.transfer !== "none") return family && slot.transfer === "full" && !slot.isArray ? "takes" : "keeps";
  if (/_(take|static|free|unref|destroy|clear|steal|close|async)(_|$)/.test(name) && !families.get(family ?? ""))
    return isText(slot) && name.endsWith("_async") ? "borrows" : "keeps";
  if (slot.type === "GLib.Variant") return slot.isInstance ? "borrows" : slot.isArray ? "keeps" : "sinks";
  if (/^g(const)?pointer$/.test(slot.type) || /void|pointer/.test(slot.cType))
    return families.get(family ?? "") || COPIES_ITS_DATA.test(name) ? "borrows" : "keeps";
  const isPlain = !slot.cType.includes("*") || isText(slot) || slot.isInstance || families.get(family ?? "");
  return isPlain || (slot.cType.includes("const") && !/Entry|Table|Funcs|Parser/.test(slot.cType))
    ? "borrows"
    : "keeps";
}

function resultOf(callable: GirFunction): Behaviour {
  const { name, result, throws } = callable;
  const isFloating = result.type === "GLib.Variant" && result.transfer === "none" && name.startsWith("g_variant_new");
  const allocates = isFloating ? ({ family: "GVariant", reference: "floating" } as const) : ownerOf(callable, result);
  if (allocates) return { allocates };
  const success = { gboolean: "nonzero", gssize: "nonnegative" } as const;
  const isBorrowed = familyOf(result) === "GObject" && name.includes("_get_");
  return {
    success: throws ? success[result.type as keyof typeof success] : undefined,
    returnsBorrowed: isBorrowed ? {} : undefined,
  };
}

function rowOf(callable: GirFunction): Behaviour | undefined {
  const { name, owner, parameters, result, throws } = callable;
  const family = types.get(owner ?? "")?.cType ?? "";
  if (isReleaser(callable) && families.has(family))
    return { releases: { family, argument: 0, counted: families.get(family) || undefined } };
  if (/_ref$/.test(name) && parameters.length === 1 && families.get(family))
    return { references: 0, returnsArgument: result.type === owner ? 0 : undefined, callsBack: false };
  const isSimple = !result.cType.includes("*") && parameters.every(({ cType }) => !cType.includes("**"));
  if (callable.isVariadic || (!callable.isIntrospectable && !isSimple) || UNTRACKED.test(owner ?? "")) return undefined;

  const having = (role: string): number[] | undefined => {
    const positions = parameters.flatMap((slot, at) =>
      (slot.direction !== "out" || (slot.isInPlace && name.endsWith("_async"))) && roleOf(callable, slot) === role
        ? [at]
        : [],
    );
    return positions.length > 0 ? positions : undefined;
  };
  const outputs = parameters.flatMap((slot, argument): Output[] => {
    const made = slot.direction === "out" && !slot.isInPlace ? ownerOf(callable, slot) : undefined;
    return made ? [{ argument, ...made, mayBeNull: true }] : [];
  });
  if (throws) outputs.push({ argument: parameters.length, family: "GError", onFailure: true, ifEmpty: true });
  // Without an error to go by, nothing says when an output is set.
  const isKnownWhen = throws || result.type === "none";
  const [takes, keeps] = [having("takes"), having("keeps")];
  const onlyReads = parameters.every((slot) => slot.direction === "in" && types.get(slot.type)?.kind !== "callback");
  const isQuiet = onlyReads && !keeps && (QUERIES.test(name) || (parameters.length > 0 && parameters.every(isText)));
  return {
    ...resultOf(callable),
    outputs: isKnownWhen && outputs.length > 0 ? outputs : undefined,
    takes: takes && { arguments: takes },
    keeps,
    mayKeep: NEEDS_ITS_OBJECT.test(name) && parameters[0]?.isInstance ? [0] : undefined,
    sinks: having("sinks"),
    callsBack: isQuiet ? false : undefined,
  };
}

const rows = new Map<string, FunctionModel>();
for (const callable of functions) {
  const row = taken.has(callable.name) || SKIPPED.test(callable.name) ? undefined : rowOf(callable);
  if (row && callable.name.startsWith("g_")) rows.set(callable.name, { name: callable.name, ...row });
}
for (const { kind, symbolPrefix } of types.values()) {
  const [cast, test] = [`G_${symbolPrefix.toUpperCase()}`, `G_IS_${symbolPrefix.toUpperCase()}`];
  if ((kind !== "class" && kind !== "interface") || taken.has(cast)) continue;
  rows.set(cast, { name: cast, returnsArgument: 0, callsBack: false });
  rows.set(test, { name: test, callsBack: false });
}

const { prefixes, landmarks, callsBack } = handWritten;
writeLibrary(
  "glib-introspected.json",
  { library: "GLib, GObject and GIO", documentation: FILES, prefixes, landmarks, callsBack },
  // A fix suggests a family's first releaser, and `unref` suits more objects than `free` does.
  [...rows.values()].sort((a, b) => Number(b.name.endsWith("_unref")) - Number(a.name.endsWith("_unref"))),
);

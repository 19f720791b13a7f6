/** The functions that may be the releaser of an object, for a function that shows none itself. */
import { cached, groupBy } from "../../core/collections.js";
import { contains } from "../../core/source.js";
import type { Acquisition } from "../../engine/resource.js";
import type { Definition } from "../../index/definition.js";
import { suggestsAcquisition, suggestsRelease, wordsOf } from "../../sema/naming.js";
import type { Program } from "../../sema/program.js";
import { callersOf } from "../../sema/usage.js";
import type { Holder } from "../reading/holder.js";
import { isReleaseName } from "../reading/tree.js";
import { MAX_CALLER_FILES, releasesItsArgument } from "./release-call.js";
import type { Origin } from "./releasers.js";

const MAX_NEIGHBOURS = 4;
const RAW_ALLOCATOR = /^(.*?)(?:x?[mcz]|re|z?m)alloc$|^(.*?)x?(?:strn?dup|memdup)$/i;

function makerOf({ source, by }: Acquisition): string {
  return source.span.macro ?? by;
}

/** Fresh memory, rather than an object that some factory has built. */
export function isRawBlock(acquisition: Acquisition): boolean {
  return RAW_ALLOCATOR.test(makerOf(acquisition)) || acquisition.source.kind === "new";
}

/** The allocator's twin, or what the library's model names. */
export function plainReleasers({ body, acquisition }: Origin, isRaw: boolean, holder: Holder): string[] {
  const { family, evidence } = acquisition;
  const maker = makerOf(acquisition);
  const [, before, beforeCopy] = RAW_ALLOCATOR.exec(maker) ?? [];
  const prefix = before ?? beforeCopy;
  const twin = prefix
    ? [prefix + (maker === maker.toUpperCase() ? "FREE" : /[A-Z]/.test(maker.charAt(prefix.length)) ? "Free" : "free")]
    : [];
  if (family === "new" || family === "new[]") return [family.replace("new", "delete")];
  // Only the project's own function knows what else a struct from its factory holds.
  if (!isRaw && family === "malloc" && evidence.length > 0 && holder.type?.base !== "scalar") return [];
  const isUnwrapped = acquisition.by === "release" && family === "any";
  const library = isUnwrapped
    ? undefined
    : body.program.models.releaserOf(isRaw && family === "any" && !prefix ? "malloc" : family);
  return [...twin, ...(library ? [library.name] : [])];
}

const knownHabits = new WeakMap<Program, Map<string, string[]>>();

/** What the acquirer's other callers pass its result to, commonest first. */
export function habitsOf({ body: { program }, acquisition }: Origin): string[] {
  const { by, source, argument, presumedReleaser } = acquisition;
  const position =
    source.kind === "call" ? source.args.findIndex(({ span }) => argument && contains(span, argument.span)) : -1;
  const receives = argument
    ? `\\b${by}\\s*\\((?:[^,;]*,){${Math.max(position, 0)}}[^,;&]*(&[\\w>.-]+)`
    : `([\\w>.-]+)\\s*=\\s*(?:\\([\\w *]+\\)\\s*)?[\\w>.:-]*\\b${by}\\s*\\(`;
  const known = cached(knownHabits, program, () => new Map<string, string[]>());
  const usual = /^\w+$/.test(by)
    ? cached(known, receives, () => usualReleasers(callersOf(program, by, MAX_CALLER_FILES), new RegExp(receives)))
    : [];
  return [...(presumedReleaser ? [presumedReleaser] : []), ...usual];
}

/** `receives` captures the variable that a caller keeps the object in. */
function usualReleasers(callers: Definition[], receives: RegExp): string[] {
  const names = callers.flatMap(({ text }) => {
    const variable = receives.exec(text)?.[1]?.replace("&", "").replaceAll(".", "\\.");
    const uses =
      variable === undefined
        ? []
        : text.matchAll(new RegExp(`\\b(\\w+)\\s*\\(\\s*&?${variable}\\s*\\)|\\b${variable}->(\\w+)\\(\\)`, "g"));
    return [...new Set([...uses].map(([, call, method]) => call ?? method ?? "").filter(suggestsRelease))];
  });
  const counted = [...groupBy(names, (name) => name).values()].sort((a, b) => b.length - a.length);
  return counted.filter(({ length }) => length * 2 > (counted[0]?.length ?? 0)).map(([name]) => name);
}

/** The functions that are declared beside the acquirer, and either mirror its name or are seen to release such an object. */
export function neighboursOf({ body, acquisition }: Origin, holder: Holder): string[] {
  const { declaration } = body.callAt(acquisition.source)?.callee ?? {};
  if (!declaration) return [];
  const likeness = ({ name }: Definition): number =>
    [...name].findIndex((letter, at) => letter !== declaration.name[at]);
  const nouns = (name: string, isVerb: (word: string) => boolean): string =>
    wordsOf(name)
      .filter((word) => !isVerb(word))
      .join();
  const isMirror = (name: string): boolean =>
    suggestsAcquisition(declaration.name) &&
    nouns(name, suggestsRelease) === nouns(declaration.name, suggestsAcquisition);
  const isRecord = holder.type?.base === "record";
  return declaration.file
    .definitions("function", "prototype")
    .filter(
      (other) => isReleaseName(other.name) && other.owner === declaration.owner && (isRecord || likeness(other) > 3),
    )
    .sort((a, b) => likeness(b) - likeness(a) || a.name.length - b.name.length)
    .filter(({ name }) => isMirror(name) || releasesItsArgument(body, name, holder))
    .slice(0, MAX_NEIGHBOURS)
    .map(({ name }) => name);
}

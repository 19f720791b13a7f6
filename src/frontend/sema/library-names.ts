/** Whether a name means a library's function or macro in this repository, which may have its own of that name. */
import { ANY_FAMILY, heapOf, type FunctionModel } from "../../base/core/model.js";
import type { Definition } from "../index/definition.js";
import { define } from "../syntax/known-macros.js";
import type { Macro } from "../syntax/macros.js";
import { isHeader } from "./includes.js";
import type { Program } from "./program.js";

function defines({ index }: Program, name: string): boolean {
  const [owner = "", method] = name.split("::");
  if (method !== undefined) return index.globals(owner).length > 0;
  const isOwn = ({ kind, file }: Definition): boolean =>
    kind === "function" || (kind === "prototype" && isHeader(file.path));
  return index.macros(name).length > 0 || index.globals(name).some(isOwn);
}

function holdsLibrary(program: Program, name: string): boolean {
  const landmarks = program.models.landmarksFor(name) ?? [];
  return landmarks.length > 0 && landmarks.every((landmark) => defines(program, landmark));
}

/** Many projects have an `event_new` or a `list_add` that has nothing to do with libevent or Linux. */
export function rowNamed(program: Program, name: string): FunctionModel | undefined {
  const row = program.models.find(name);
  if (!row || program.models.landmarksFor(name) === undefined || !defines(program, name)) return row;
  if (!holdsLibrary(program, name)) return undefined;
  return program.index.globals(name).some(({ kind }) => kind === "function") ? fromInside(program, row) : row;
}

/** A library's own code builds its objects from plain blocks and takes them apart again, which its users cannot. */
function fromInside({ models }: Program, row: FunctionModel): FunctionModel {
  const isOpaque = (family: string): boolean => {
    const releaser = models.releaserOf(family);
    if (!releaser || releaser.releases?.counted || heapOf(family) === "malloc") return false;
    return models.landmarksFor(releaser.name) !== undefined && !models.isInitialized(family);
  };
  const opened = <T extends { family: string }>(part: T | undefined): T | undefined =>
    part && isOpaque(part.family) ? { ...part, family: ANY_FAMILY } : part;
  const { allocates, releases, clears, takes, keeps = [], returnsBorrowed } = row;
  const makesChild = takes?.by !== undefined || takes?.onSuccess === true;
  return {
    ...row,
    allocates: opened(allocates),
    releases: opened(releases),
    clears: opened(clears),
    ...(makesChild && { takes: undefined, keeps: [...keeps, ...takes.arguments] }),
    returnsBorrowed: returnsBorrowed?.from === undefined ? returnsBorrowed : undefined,
  };
}

export function libraryMacro(program: Program, name: string): Macro | undefined {
  const rest = program.models.macro(name);
  if (rest === undefined) return undefined;
  if (defines(program, name) && !holdsLibrary(program, name) && !rowNamed(program, name)) return undefined;
  return define(name, rest.startsWith("(") ? rest : ` ${rest}`);
}

const SHOUTED_WORDS = /^[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$/;

/** `G_DECLARE_FINAL_TYPE` makes `APP_WINDOW(object)` a cast to `struct _AppWindow`, where no index sees it. */
export function objectCast(program: Program, name: string): Macro | undefined {
  if (!SHOUTED_WORDS.test(name)) return undefined;
  const tag = `_${name.replace(/([A-Z0-9])([A-Z0-9]*)_?/g, (_, first: string, rest: string) => first + rest.toLowerCase())}`;
  const isDeclared = program.index.globals(tag).some((one) => one.kind === "class" && one.name === tag);
  return isDeclared && !defines(program, name) ? define(name, `(object) ((struct ${tag} *)(object))`) : undefined;
}

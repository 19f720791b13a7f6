/** Writes a call of a releaser that is known only by name, if such a call would compile at this place. */
import { Interest, interestAt } from "../../engine/run.js";
import type { Definition } from "../../index/definition.js";
import type { Callee } from "../../sema/callees.js";
import { pointee, RAW_POINTER, UNKNOWN, type Type } from "../../sema/type.js";
import { callersOf, mentions } from "../../sema/usage.js";
import type { Parameter } from "../../syntax/ast.js";
import { spell, withoutCasts } from "../../syntax/walk.js";
import type { Body } from "../reading/body.js";
import { addressOf, holderAt, type Holder } from "../reading/holder.js";
import { isChanged, isWritten, namesIn, usesOf, type Found } from "../reading/tree.js";
import { include } from "../writing/declare.js";
import type { Origin, Releaser } from "./releasers.js";

/** The models do not count a function's arguments. These releasers need more than the object. */
const TAKES_MORE =
  /^(munmap|Virtual|Heap|cuMem(Unmap|AddressFree)|Release\w+(Elements|Chars|Critical)|Delete\w+Ref)|Async$|_ex$|clear_free|pop_free/;

/** How many files are read to learn how the project calls something. */
export const MAX_CALLER_FILES = 12;

function resolve(body: Body, name: string, holder: Holder): Callee {
  const { callees, types } = body.program;
  const shape = { name, argumentTypes: [holder.type ?? UNKNOWN], typeArguments: [] };
  return callees.named({ scope: [] }, shape, types.contextOf(body.definition));
}

export function releasesItsArgument(body: Body, name: string, holder: Holder): boolean {
  const { analyzer, values } = body.pass.run;
  const callee = resolve(body, name, holder);
  const wanted = body.program.callees.parameterType(callee, 0);
  const position = Number(callee.isMethod);
  const parameter = values.parameter(position);
  const interest = interestAt(position, Interest.release);
  const releases = (definition: Definition): boolean =>
    (analyzer.summarize(definition, interest).summary?.exits ?? []).some(({ released }) =>
      [...released.keys()].some((value) => (holder.isContainer ? value.origin === parameter : value === parameter)),
    );
  // What takes any pointer and does more than free it is meant for one kind of handle, and no type says which.
  const isMeantForIt = wanted?.name !== "void" || holder.type?.base !== "record";
  return wanted !== undefined && isMeantForIt && fits(body, holder.type, wanted) && callee.bodies.some(releases);
}

export function callOf(body: Body, name: string, holder: Holder, origin: Origin): Releaser | undefined {
  const { program, definition, style } = body;
  const { type } = holder;
  const call = (text: string, given = holder): Releaser => ({
    statement: `${text}(${given.text});`,
    holder: given,
    includes: [],
  });
  if (name.startsWith("delete"))
    return body.isCpp && isDeletable(body, type) ? { ...call(""), statement: `${name} ${holder.text};` } : undefined;
  const isConst = type?.isConst === true && type.pointers === 1;
  if (isConst && type.base === "scalar") {
    const cast = `(${style.pointerTo("void").trim()})${holder.text}`;
    const releaser = callOf(body, name, { ...holder, text: cast, type: RAW_POINTER }, origin);
    if (releaser?.holder.text === cast) return { ...releaser, holder };
  }

  const member = memberCall(body, name, holder, origin);
  if (member) return member;
  const callee = resolve(body, name, holder);
  if (callee.model) {
    if (isConst || callee.model.releases?.argument !== 0 || TAKES_MORE.test(name)) return undefined;
    const isDeclared = name !== "free" || ["free", "malloc", "calloc", "realloc"].some((word) => style.uses(word));
    const headers = ["<stdlib.h>", "<cstdlib>"] as const;
    const usesStd = body.file.text.includes(`std::${name}(`) || body.file.text.includes("std::malloc(");
    return {
      ...call(usesStd && name === "free" ? "std::free" : name),
      includes: isDeclared ? [] : body.isCpp ? include(body, headers[1], headers[0]) : include(body, ...headers),
    };
  }
  const macros = program.index.macros(name);
  if (macros.length > 0)
    return !isConst &&
      program.frontEnd.macro(name, definition.file)?.parameters?.length === 1 &&
      isDeclared(body, name, macros)
      ? call(name)
      : undefined;

  const { declaration, signature } = callee;
  if (!declaration || !signature) {
    if (program.index.globals(name).some(({ kind }) => kind === "function" || kind === "prototype"))
      return isDeclared(body, name, program.index.globals(name))
        ? callInContext(body, name, holder, origin)
        : undefined;
    // A library that is out of reach declares its releaser where it declares its acquirer.
    const { source } = origin.acquisition;
    const isForeign = origin.body.callAt(source)?.callee.declaration === undefined && origin.body.file === body.file;
    const scope = source.kind === "call" && source.callee.kind === "name" ? source.callee.scope : undefined;
    return isForeign && scope && !isConst && isCalledWithOneArgument(body, name)
      ? call([...scope, name].join("::"))
      : undefined;
  }
  const wanted = program.callees.parameterType(callee, 0);
  const given = wanted && [holder, addressOf(holder)].find((one) => fits(body, one.type, wanted));
  const namespace = declaration.parent?.kind === "namespace" ? declaration.parent.name : "";
  const isInScope =
    namespace === "" || style.uses(name) || new RegExp(`namespace\\s+${namespace}\\b`).test(body.file.text);
  const isCallable =
    declaration.owner !== ""
      ? !callee.isMethod || body.pass.run.ir.hasReceiver
      : isDeclared(body, name, program.index.globals(name));
  return given && isInScope && isCallable && name !== definition.name ? call(name, given) : undefined;
}

function isCalledWithOneArgument({ program }: Body, name: string): boolean {
  const call = new RegExp(`\\b${name}\\s*\\((?:[^,()]|\\([^()]*\\))+\\)`);
  return callersOf(program, name, MAX_CALLER_FILES).some(({ text }) => call.test(text));
}

/** `pool_free(pool, item)`: each other parameter has one counterpart in the acquirer, and gets what that was given. */
function callInContext(body: Body, name: string, holder: Holder, origin: Origin): Releaser | undefined {
  const { callees, frontEnd, index, types } = body.program;
  const declaration = index.globals(name).find(({ kind }) => kind === "function" || kind === "prototype");
  if (origin.body !== body || !declaration || declaration.parent?.kind === "namespace" || !holder.type?.name)
    return undefined;
  const { parameters } = frontEnd.signature(declaration);
  const shape = { name, argumentTypes: parameters.map(() => UNKNOWN), typeArguments: [] };
  const callee = callees.named({ scope: [] }, shape, types.contextOf(body.definition));
  const [own, ...others] = parameters.flatMap((_, position) => {
    const wanted = callees.parameterType(callee, position);
    const given = wanted?.name ? [holder, addressOf(holder)].find((one) => fits(body, one.type, wanted)) : undefined;
    return given ? [{ position, given }] : [];
  });
  if (!own || others.length > 0) return undefined;
  const args = parameters.map((parameter, position) =>
    position === own.position ? own.given.text : givenFor(body, parameter, origin),
  );
  return args.includes(undefined)
    ? undefined
    : { statement: `${name}(${args.join(", ")});`, holder: own.given, includes: [] };
}

/** What the acquirer was given for a parameter like this one, if the same text still means the same thing. */
function givenFor(body: Body, { name, type }: Parameter, { acquisition: { source } }: Origin): string | undefined {
  const theirs = body.callAt(source)?.callee.signature?.parameters ?? [];
  // A number says too little about its meaning, so it must have the same name too.
  const isAlike = (other: Parameter): boolean =>
    other.type.name === type.name &&
    other.type.pointers === type.pointers &&
    (type.isConst || !other.type.isConst) &&
    ((type.pointers > 0 && !/^(char|void)$/.test(type.name)) || (name !== "" && other.name === name));
  const [argument, ...others] =
    source.kind === "call" ? source.args.filter((_, at) => theirs[at] && isAlike(theirs[at])) : [];
  if (!argument || others.length > 0 || !isWritten(argument) || !holderAt(body, argument)) return undefined;
  const isChangedLater = (use: Found): boolean => isChanged(use) && use.node.span.start > source.span.end;
  return [spell(argument), ...namesIn(argument)].some((path) => usesOf(body.root, path).some(isChangedLater))
    ? undefined
    : body.copyOf(argument);
}

/** `object->destroy()`, or `api->Release(object)` on the same receiver that made the object. */
function memberCall(body: Body, name: string, holder: Holder, origin: Origin): Releaser | undefined {
  const { callees } = body.program;
  const { source } = origin.acquisition;
  const method = (type: Type | undefined, argumentTypes: Type[]): Definition | undefined =>
    type?.record ? callees.method(type, { name, argumentTypes, typeArguments: [] }).declaration : undefined;
  const own = method(holder.type && pointee(holder.type), []);
  const isUsedSo = new RegExp(`\\w->${name}\\(\\)`).test(body.file.text);
  if (own ? !own.isHidden : isUsedSo && !holder.type?.record)
    return { statement: `${holder.text}->${name}();`, holder, includes: [] };

  const maker = source.kind === "call" && origin.body === body ? withoutCasts(source.callee) : undefined;
  if (maker?.kind !== "member" || !isWritten(maker)) return undefined;
  const receiver = body.callAt(source)?.receiver?.type;
  const theirs = method(receiver && (receiver.pointers > 0 ? pointee(receiver) : receiver), [holder.type ?? UNKNOWN]);
  const prefix = body.copyOf(maker).replace(/\w+$/, "");
  return (theirs ? !theirs.isHidden : body.file.text.includes(`${prefix}${name}(`))
    ? { statement: `${prefix}${name}(${holder.text});`, holder, includes: [] }
    : undefined;
}

function isDeletable(body: Body, type: Type | undefined): boolean {
  const record = type?.record;
  const isHidden = record?.methods(`~${record.name}`).some((destructor) => destructor.isHidden);
  return type?.name !== "void" && (!isHidden || body.definition.owner === record?.name);
}

/** Whether a value converts to a parameter's type. An unknown type is taken to. */
function fits({ program }: Body, given: Type | undefined, wanted: Type): boolean {
  if (!given || given.name === "" || wanted.name === "") return true;
  if (given.isConst && !wanted.isConst && given.pointers > 0) return false;
  if (wanted.name === "void" && wanted.pointers === 1) return given.pointers > 0;
  const isDerived = given.record && program.types.bases(given.record).some(({ record }) => record === wanted.record);
  return given.pointers === wanted.pointers && (given.name === wanted.name || isDerived === true);
}

/** Declared above the function, in a header that the file reaches, or already used above it. */
function isDeclared({ definition, program }: Body, name: string, declarations: Definition[]): boolean {
  const { file, span } = definition;
  const isAbove = (other: Definition): boolean =>
    other.file === file &&
    other.span.start <= span.start &&
    (!other.condition || other.condition === definition.condition || other.kind !== "function");
  const named = declarations.filter((declaration) => declaration.name === name);
  return (
    named.some(isAbove) ||
    program.includes.reached(
      named.filter((declaration) => declaration.file !== file),
      file,
    ).length > 0 ||
    file.functions().some((other) => isAbove(other) && other.name !== name && mentions(other, name))
  );
}

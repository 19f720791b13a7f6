/** Turns the ownership attributes of Clang and GCC into a row like those of the library models. */
import { ANY_FAMILY, type FunctionModel } from "../../base/core/model.js";
import type { Definition } from "../index/definition.js";
import type { Attribute } from "../syntax/attributes.js";
import { documentedModel } from "./gtk-doc.js";
import { mentions } from "./mentions.js";
import type { Program } from "./program.js";

/** `declarations` are one function's prototypes and bodies. `isMethod` because the compilers count `this` as argument 1. */
export function declaredModel(
  program: Program,
  declarations: Definition[],
  isMethod: boolean,
): FunctionModel | undefined {
  const first = declarations[0];
  if (!first) return undefined;
  const { frontEnd } = program;
  const attributes = declarations.flatMap((declaration) => frontEnd.attributes(declaration));
  const hasBody = declarations.some(({ kind }) => kind === "function");
  if (hasBody && attributes.length === 0) return undefined;
  const named = (wanted: string): Attribute[] => attributes.filter(({ name }) => name === wanted);
  const position = (written = "1"): number => Number(written) - 1 - Number(isMethod);

  const [returned] = named("ownership_returns");
  const [taken] = named("ownership_takes");
  // Without a releaser, `malloc` says only that the result aliases nothing, which holds for an arena too.
  const isPaired = named("malloc").some(({ args }) => args.length > 0);
  const pairing = hasBody ? undefined : pairingThatNames(program, first);
  const family = returned?.args[0] ?? (isPaired ? ANY_FAMILY : undefined);
  const releases = taken
    ? { family: taken.args[0] ?? ANY_FAMILY, argument: position(taken.args[1]) }
    : pairing && { family: ANY_FAMILY, argument: position(pairing.args[1]) };
  // A body shows these two by itself.
  const [bound] = hasBody ? [] : named("lifetimebound").filter(({ parameter }) => parameter !== undefined);
  const borrowed = hasBody ? [] : named("noescape").map(({ parameter }) => parameter);
  const held = named("ownership_holds").flatMap(({ args }) => args.slice(1).map(position));
  if (!family && !releases && !bound && borrowed.length + held.length === 0)
    return hasBody ? undefined : documentedModel(first, () => frontEnd.signature(first));

  // The attributes say nothing of the other arguments, so any that could be kept counts as kept.
  const keeps = frontEnd.signature(first).parameters.flatMap(({ type }, at) => {
    const isSpokenFor = at === releases?.argument || at === bound?.parameter || borrowed.includes(at);
    return held.includes(at) || (!isSpokenFor && !type.isConst) ? [at] : [];
  });
  return {
    name: first.name,
    allocates: family ? { family } : undefined,
    releases,
    keeps,
    returnsInto: bound?.parameter,
  };
}

/** The `malloc(releaser)` attribute of a neighbouring prototype, if it names this one. */
function pairingThatNames({ frontEnd }: Program, releaser: Definition): Attribute | undefined {
  const { file, name, span } = releaser;
  if (!file.source.text.includes(name, span.end)) return undefined;
  return file
    .definitions("prototype")
    .filter((other) => other !== releaser && mentions(other, name))
    .flatMap((other) => frontEnd.attributes(other))
    .find((attribute) => attribute.name === "malloc" && attribute.args[0] === name);
}

/** Finds what a call may run: a library model, bodies in the repository, or only a prototype. */
import type { Behaviour, FunctionModel } from "../../base/core/model.js";
import { query, sameItems } from "../../queries/query.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import type { Name, Signature, TypeName } from "../syntax/ast.js";
import { parseVariable, typeNamed } from "../syntax/declarations.js";
import { declaredModel } from "./attributes.js";
import type { ClassInfo } from "./class-info.js";
import { languageOf } from "./front-end.js";
import { isHeader } from "./includes.js";
import { rowNamed } from "./library-names.js";
import { bodiesTaking, narrowOverloads, parameterKey } from "./overloads.js";
import type { Program } from "./program.js";
import { STANDARD_CLASSES } from "./standard-types.js";
import { plainType, RAW_POINTER, UNKNOWN, type Type } from "./type.js";
import { bind, type Context } from "./types.js";

export interface Callee {
  name: string;
  model: FunctionModel | undefined;
  /** With several, only what they all agree on counts. */
  bodies: Definition[];
  /** The declaration that gives the signature. */
  declaration: Definition | undefined;
  signature: Signature | undefined;
  context: Context | undefined;
  returns: Type;
  /** Whether it takes a receiver. */
  isMethod: boolean;
  /** Another `#if` configuration has other bodies. */
  hasVariants: boolean;
  /** A virtual method with more overrides than are followed. */
  hasOtherBodies: boolean;
}

export interface CallShape {
  name: string;
  argumentTypes: Type[];
  typeArguments: Type[];
}

/** What follows from the overloads that fit a call, whatever its receiver and arguments. */
interface Choice extends Pick<Callee, "model" | "bodies" | "hasVariants"> {
  /** They all return the same type. */
  agrees: boolean;
}

const MAX_BODIES = 4;
const MAX_NAMESAKES = 12;

export function unknownCallee(name: string, returns = UNKNOWN): Callee {
  return {
    name,
    model: undefined,
    bodies: [],
    declaration: undefined,
    signature: undefined,
    context: undefined,
    returns,
    isMethod: false,
    hasVariants: false,
    hasOtherBodies: false,
  };
}

/** The prototypes and bodies outside classes that a name may mean in a file. */
const functionsSeenFrom = query(
  "functions",
  ({ index, includes, frontEnd }: Program, file: IndexedFile, name: string) => {
    const all = index.globals(name);
    const isPrivate = (body: Definition): boolean =>
      body.file !== file &&
      !isHeader(body.file.path) &&
      (frontEnd.signature(body).specifiers.has("static") ||
        (body.parent?.kind === "namespace" && body.parent.name === ""));
    const bodies = all.filter(({ kind }) => kind === "function");
    const own = bodies.filter((body) => body.file === file);
    const visible =
      own.length > 0
        ? own
        : bodies.length > MAX_NAMESAKES
          ? includes.nearest(bodies, file).slice(0, MAX_NAMESAKES)
          : bodies;
    const prototypes = all.filter(
      (candidate) => candidate.kind === "prototype" && (candidate.file === file || isHeader(candidate.file.path)),
    );
    return [
      ...includes.nearest(prototypes, file).slice(0, MAX_NAMESAKES),
      ...includes.nearest(
        visible.filter((body) => !isPrivate(body)),
        file,
      ),
    ].filter((candidate) => candidate.name === name);
  },
  { isSame: sameItems },
);

/** The declarations of a method, and its bodies outside the class. */
const methodsOf = query(
  "methods of class",
  ({ index, includes }: Program, record: ClassInfo, name: string) => [
    ...record.methods(name),
    ...includes
      .nearest(index.qualified(record.name, name), record.definition.file)
      .filter((body) => body.name === name),
  ],
  { isSame: sameItems },
);

const scopedFunctions = query(
  "functions in scope",
  ({ index }: Program, all: Definition[], qualifier: string, name: string) => [
    ...all.filter(({ parent }) => parent?.name === qualifier),
    ...index.qualified(qualifier, name),
  ],
  { key: (_, qualifier, name) => `${qualifier} ${name}` },
);

/** Every path through every call asks for these. */
const parameterTypeIn = query(
  "parameter type",
  ({ types }: Program, written: TypeName, context: Context) => ({
    type: types.resolve(written, context),
    record: context.record,
  }),
  { key: (_, { file }) => file, serves: ({ record }, _, context) => record === context.record },
);

function givesPointer(row: Behaviour): boolean {
  const { allocates, success } = row;
  if (allocates && allocates.argument === undefined) return !success || success.endsWith("pointer");
  const lent = row.returnsInto ?? row.returnsArgument ?? row.advances ?? row.returnsStack;
  return (lent ?? row.returnsBorrowed ?? row.returnsStorage ?? row.extends) !== undefined;
}

export class Callees {
  private static readonly describe = query(
    "overloads",
    ({ callees }: Program, chosen: Definition[], candidates: Definition[], isMethod: boolean): Choice =>
      callees.describe(candidates, chosen, isMethod),
    { key: (_chosen, _candidates, isMethod) => isMethod },
  );

  constructor(private readonly program: Program) {}

  /** A call by a plain or qualified name. */
  named({ scope }: Pick<Name, "scope">, shape: CallShape, context: Context): Callee {
    const { types } = this.program;
    const { name } = shape;
    const qualifier = scope.at(-1);
    // The one name that POSIX and `std` share.
    if (scope[0] === "std") return (name === "bind" ? undefined : this.modelled(name)) ?? unknownCallee(name);
    const scopedRow = qualifier ? this.modelled(`${qualifier}::${name}`) : undefined;
    if (scopedRow) return { ...scopedRow, name };
    const owner = this.ownerOf({ name, scope }, context);
    if (owner?.record) return this.method(owner, shape, qualifier !== undefined);
    const inherited = scope.length === 0 ? this.inheritedRow(name, context) : undefined;
    if (inherited) return inherited;
    const modelled = this.mayBeLibrary({ name, scope }, context) ? this.modelled(name) : undefined;
    if (modelled && (modelled.model?.arity ?? shape.argumentTypes.length) === shape.argumentTypes.length)
      return modelled;
    const all = functionsSeenFrom(this.program, context.file, name);
    const scoped = qualifier ? scopedFunctions(this.program, all, qualifier, name) : [];
    if (scoped.length > 0 || all.length > 0)
      return this.choose(scoped.length > 0 ? scoped : all, shape, (definition) => types.contextOf(definition));
    return this.throughPointer(name, context) ?? unknownCallee(name);
  }

  /** Whether a method of this name is nearer than a class of the same name. */
  hidesType(name: Pick<Name, "name" | "scope">, context: Context): boolean {
    const record = this.ownerOf(name, context)?.record;
    return record !== undefined && record.name !== name.name && record.methods(name.name).length > 0;
  }

  /** `isExact` for a call that virtual dispatch does not redirect. */
  method(receiver: Type, shape: CallShape, isExact = false): Callee {
    const { types, models } = this.program;
    const { name } = shape;
    const own = models.isConfigured(`${receiver.name}::${name}`) ? this.libraryMethod(receiver, name) : undefined;
    if (own) return own;
    const holder = types.declaring(receiver, name);
    const record = holder?.record;
    const declared = record?.methods(name) ?? [];
    if (!holder || !record || declared.length === 0)
      return Object.assign(this.byNameAlone(receiver, shape), { isMethod: true });
    const candidates = methodsOf(this.program, record, name);
    const callee = this.choose(candidates, shape, () => types.inside(holder, record));
    const specifiers = this.program.frontEnd.signature(
      narrowOverloads(this.program, declared, shape.argumentTypes)[0] ?? (declared[0] as Definition),
    ).specifiers;
    callee.isMethod = !specifiers.has("static");
    if (!isExact && (specifiers.has("virtual") || specifiers.has("override")) && !specifiers.has("final"))
      this.addOverrides(callee, receiver, shape);
    return callee;
  }

  /** The row that is named `Class::method`. */
  libraryMethod(receiver: Type, name: string): Callee | undefined {
    const modelled = this.modelled(`${receiver.name}::${name}`);
    return modelled && { ...modelled, name, isMethod: true };
  }

  /** The constructor or destructor of exactly this class, or undefined if it declares none. */
  special(type: Type, shape: CallShape): Callee | undefined {
    return type.record?.methods(shape.name).length ? this.method(type, shape, true) : undefined;
  }

  destructorOf(record: ClassInfo): Callee | undefined {
    return this.special(this.program.types.typeOfClass(record), {
      name: `~${record.name}`,
      argumentTypes: [],
      typeArguments: [],
    });
  }

  parameterType(callee: Callee, position: number): Type | undefined {
    const { signature, context } = callee;
    const parameter = signature?.parameters[position];
    if (!parameter || !context) return undefined;
    return context.bindings.size > 0
      ? this.program.types.resolve(parameter.type, context)
      : parameterTypeIn(this.program, parameter.type, context).type;
  }

  /** As `connect` is in a class that derives from `QWidget`. */
  private inheritedRow(name: string, { record }: Context): Callee | undefined {
    const { types, models } = this.program;
    for (const base of record ? types.bases(record) : []) {
      const modelled = base.record ? undefined : this.modelled(`${models.likeClass(base.name) ?? base.name}::${name}`);
      if (modelled) return { ...modelled, name };
    }
    return undefined;
  }

  /** Whether a call that is no known method can mean the library's function of that name. */
  private mayBeLibrary({ name, scope }: Pick<Name, "name" | "scope">, context: Context): boolean {
    const { models, index, frontEnd } = this.program;
    if (!rowNamed(this.program, name)) return false;
    if (models.isConfigured(name)) return true;
    if (models.isInStd(name)) return languageOf(context.file) === "cpp" && index.globals(name).length === 0;
    // `Dialog::accept()` is some class's own, though that class is out of reach.
    if (scope.some((part) => part !== "")) return false;
    const own = functionsSeenFrom(this.program, context.file, name);
    if (models.yields(name)) return own.length === 0;
    return !own.some(
      (definition) =>
        (scope.length === 0 && definition.parent?.kind === "namespace") ||
        (definition.file === context.file && frontEnd.signature(definition).specifiers.has("static")),
    );
  }

  private modelled(name: string): Callee | undefined {
    const model = rowNamed(this.program, name);
    if (!model) return undefined;
    const isPointer = [model, ...(model.when ?? []).map(({ then }) => then)].some(givesPointer);
    const { returnsClass } = model;
    const category = returnsClass && STANDARD_CLASSES.get(this.program.models.likeClass(returnsClass) ?? returnsClass);
    const returns = category ? plainType(returnsClass, category) : isPointer ? RAW_POINTER : UNKNOWN;
    return Object.assign(unknownCallee(name, returns), { model });
  }

  private ownerOf({ name, scope }: Pick<Name, "name" | "scope">, context: Context): Type | undefined {
    const qualifier = scope.at(-1);
    return qualifier
      ? this.program.types.resolve(typeNamed(qualifier, { scope: scope.slice(0, -1) }), context)
      : this.enclosingWith(name, context);
  }

  private enclosingWith(name: string, context: Context): Type | undefined {
    const { types } = this.program;
    for (
      let { record } = context;
      record;
      record = record.definition.parent?.kind === "class" ? types.classOf(record.definition.parent) : undefined
    ) {
      const type = types.typeOfClass(record);
      if (types.declaring(type, name)?.record?.methods(name).length) return type;
    }
    return undefined;
  }

  /** A global function pointer stands for the library function that it starts out as. */
  private throughPointer(name: string, context: Context): Callee | undefined {
    const { index, frontEnd } = this.program;
    const variables = index
      .globals(name)
      .filter(({ kind, file }) => kind === "variable" && (file === context.file || !isHeader(file.path)));
    const targets = variables
      .slice(0, MAX_BODIES)
      .map(
        (variable) =>
          parseVariable(frontEnd.declarationTokens(variable), name).initializer?.findLast(({ kind }) => kind === "name")
            ?.text,
      );
    const modelled = targets.map((target) => this.modelled(target ?? "")).find((callee) => callee);
    return modelled && { ...modelled, name };
  }

  /** With the receiver's class out of reach, a method is known only if it has a row, or one class has its name. */
  private byNameAlone(receiver: Type, shape: CallShape): Callee {
    const { index, types, models } = this.program;
    const { name } = shape;
    if (receiver.record) return unknownCallee(name);
    const isOwnRow = /^[A-Z]/.test(name) && receiver.name !== "" && models.isConfigured(name);
    const modelled = isOwnRow ? this.modelled(name) : this.libraryMethod(receiver, name);
    if (modelled) return modelled;
    const bodies = receiver.name === "" && name.length > 7 ? index.methods(name) : [];
    return bodies.length === 1 && bodies[0]?.name === name
      ? this.choose(bodies, shape, (body) => types.contextOf(body))
      : (this.anyClassRow(name) ?? unknownCallee(name));
  }

  private anyClassRow(name: string): Callee | undefined {
    const modelled = this.modelled(`*::${name}`);
    return modelled && this.program.index.methods(name).length === 0 ? { ...modelled, name } : undefined;
  }

  private addOverrides(callee: Callee, receiver: Type, shape: CallShape): void {
    const { index, types } = this.program;
    const namesakes = index.methods(shape.name).filter((body) => !callee.bodies.includes(body));
    if (receiver.record && index.subclasses(receiver.record.name).length === 0) return;
    const derives = (body: Definition): boolean => {
      const { record } = types.contextOf(body);
      return record !== undefined && types.bases(record).some((base) => base.record === receiver.record);
    };
    const overrides =
      namesakes.length > MAX_NAMESAKES
        ? undefined
        : namesakes.filter((body) => derives(body) && this.arity(body) === callee.signature?.parameters.length);
    callee.hasOtherBodies = !overrides || callee.bodies.length + overrides.length > MAX_BODIES;
    callee.bodies = callee.hasOtherBodies ? [] : [...callee.bodies, ...(overrides ?? [])];
  }

  private arity(definition: Definition): number {
    return this.program.frontEnd.signature(definition).parameters.length;
  }

  private choose(candidates: Definition[], shape: CallShape, contextOf: (definition: Definition) => Context): Callee {
    const { frontEnd, types } = this.program;
    const chosen = narrowOverloads(this.program, candidates, shape.argumentTypes);
    const declaration = chosen[0];
    if (!declaration) return unknownCallee(shape.name);
    const signature = frontEnd.signature(declaration);
    const outer = contextOf(declaration);
    const own = bind(signature.templateParameters, shape.typeArguments);
    const context = own.size === 0 ? outer : { ...outer, bindings: new Map([...outer.bindings, ...own]) };
    const returns = types.resolve(signature.returns, context);
    const isMethod = outer.record !== undefined && !signature.specifiers.has("static");
    const { model, bodies, agrees, hasVariants } = Callees.describe(this.program, chosen, candidates, isMethod);
    return {
      name: shape.name,
      model,
      bodies,
      declaration,
      signature,
      context,
      returns: agrees ? returns : UNKNOWN,
      isMethod,
      hasVariants,
      hasOtherBodies: false,
    };
  }

  private describe(candidates: Definition[], chosen: Definition[], isMethod: boolean): Choice {
    const { frontEnd } = this.program;
    const keys = new Set(chosen.map((candidate) => parameterKey(this.program, candidate)));
    const variants = bodiesTaking(this.program, candidates, keys);
    const bodies = frontEnd.preferCompiled(variants);
    const returns = chosen.map((candidate) => frontEnd.signature(candidate).returns);
    // A prototype may use another name for the type. Two bodies that differ in it belong to two configurations.
    const isOne = keys.size === 1 && new Set(variants.map((body) => frontEnd.signature(body).returns.name)).size <= 1;
    const agrees = returns.every(
      ({ name, pointers, reference }) =>
        pointers === returns[0]?.pointers && reference === returns[0].reference && (name === returns[0].name || isOne),
    );
    return {
      model: keys.size === 1 ? declaredModel(this.program, [...new Set(chosen.concat(bodies))], isMethod) : undefined,
      bodies: bodies.length > MAX_BODIES ? [] : bodies,
      hasVariants: bodies.length < variants.length,
      agrees,
    };
  }
}

/** Resolves written types through aliases, templates and base classes. */
import { NONE } from "../../base/core/collections.js";
import { memoize } from "../../base/core/memoize.js";
import { query } from "../../queries/query.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import type { TypeName } from "../syntax/ast.js";
import { typeNamed, type Declared } from "../syntax/declarations.js";
import { isShouted } from "../syntax/tokens.js";
import { ClassInfo } from "./class-info.js";
import { languageOf } from "./front-end.js";
import type { Program } from "./program.js";
import { STANDARD_CLASSES } from "./standard-types.js";
import {
  aliasOf,
  categoryOfClass,
  declarationOf,
  headOf,
  isType,
  typeSeenFrom,
  type ClassHead,
  type WrittenName,
} from "./type-declarations.js";
import { plainType, UNKNOWN, withDeclarator, type Context, type Type } from "./type.js";

export type { Context };

interface Field {
  type: Type;
  isStatic: boolean;
  record: ClassInfo;
}

const NO_BINDINGS: ReadonlyMap<string, Type> = new Map();

const BUILTIN =
  /^(void|int|char|long|short|unsigned|signed|float|double|bool|_Bool|s?size_t|u?int(8|16|32|64|ptr|max)_t|wchar_t|ptrdiff_t|off_t|time_t)$/;
/** Aliases, template arguments and bases that one name is followed through. It also ends those that form a cycle. */
const MAX_ALIAS_DEPTH = 12;
const MAX_LINEAGE = 24;

const builtinNamed = memoize((builtin: string): Type | undefined => {
  const [name = ""] = builtin.split(" ");
  return BUILTIN.test(name) ? { ...plainType(name, "scalar"), builtin } : undefined;
});
const classOf = memoize((definition: Definition) => new ClassInfo(definition));
const typeOfClass = memoize((record: ClassInfo) => plainType(record.name, "record", { record }));

const directBasesOf = query("direct bases", ({ types }: Program, record: ClassInfo, depth: number): Type[] => {
  const { bases, templateParameters } = types.headOf(record);
  if (bases.length === 0) return NONE;
  const context = types.contextOf(record.definition, bind(templateParameters, []), depth);
  return bases
    .map((base) => types.resolve(base, context, depth))
    .map((base) => (base.record === record ? UNKNOWN : base));
});

const basesOf = query("bases", (program: Program, record: ClassInfo, depth: number): Type[] => {
  const all: Type[] = [];
  const seen = new Set<ClassInfo>();
  const climb = (derived: ClassInfo | undefined): void => {
    if (!derived || seen.has(derived) || all.length >= MAX_LINEAGE) return;
    seen.add(derived);
    const direct = directBasesOf(program, derived, depth);
    all.push(...direct);
    for (const base of direct) climb(base.record);
  };
  climb(record);
  return all.slice(0, MAX_LINEAGE);
});

export class Types {
  private static readonly field = query(
    "field",
    ({ types }: Program, record: ClassInfo, name: string): Field | undefined =>
      types.findField(typeOfClass(record), name),
  );

  constructor(private readonly program: Program) {}

  classOf(definition: Definition): ClassInfo {
    return classOf(definition);
  }

  headOf(record: ClassInfo): ClassHead {
    return headOf(this.program, record);
  }

  declarationOf(field: Definition): Declared {
    return declarationOf(this.program, field);
  }

  /** The context of the names in a definition. */
  contextOf(definition: Definition, bindings = NO_BINDINGS, depth = 0): Context {
    const { file, parent, qualifier } = definition;
    const record =
      parent?.kind === "class" ? classOf(parent) : qualifier ? this.named(qualifier, file, depth).record : undefined;
    return { file, record, bindings };
  }

  named(name: string, file: IndexedFile, depth = 0): Type {
    return this.resolve(typeNamed(name), { file, record: undefined, bindings: NO_BINDINGS }, depth);
  }

  typeOfClass(record: ClassInfo): Type {
    return typeOfClass(record);
  }

  resolve(written: TypeName, context: Context, depth = 0): Type {
    const inner = depth > MAX_ALIAS_DEPTH ? UNKNOWN : this.innermost(written, context, depth);
    if (!written.pointers && !written.reference && !written.isArray && !written.isConst) return inner;
    const isArray = written.isArray || (inner.isArray && written.pointers === 0);
    const type = withDeclarator(
      inner,
      inner.pointers + written.pointers,
      written.reference || inner.reference,
      isArray,
    );
    type.isConst ||= written.isConst && inner.pointers === 0;
    // An array of a type that is an array itself gets no length.
    if (written.lengths) type.lengths = inner.isArray ? undefined : { tokens: written.lengths, context };
    return type;
  }

  /** All the classes that `record` inherits from, nearest first. One that is out of reach has no `record`. */
  bases(record: ClassInfo): Type[] {
    return basesOf(this.program, record, 0);
  }

  isDerived({ record }: Type): boolean {
    return record !== undefined && this.headOf(record).bases.length > 0;
  }

  directBases(record: ClassInfo): Type[] {
    return directBasesOf(this.program, record, 0);
  }

  /** The class itself or its nearest base that has a member of this name. */
  declaring(type: Type, name: string, depth = 0): Type | undefined {
    if (!type.record || type.record.named(name).length > 0) return type.record && type;
    return basesOf(this.program, type.record, depth).find(({ record }) => record?.named(name).length);
  }

  /** The context of the members of `type`, with its template arguments bound. */
  inside(type: Type, record: ClassInfo): Context {
    return { file: record.definition.file, record, bindings: bind(this.headOf(record).templateParameters, type.args) };
  }

  field(type: Type, name: string): Field | undefined {
    return !type.record || type.args.length > 0
      ? this.findField(type, name)
      : Types.field(this.program, type.record, name);
  }

  private findField(type: Type, name: string): Field | undefined {
    const holder = this.declaring(type, name);
    const definition = holder?.record?.named(name).find(({ kind }) => kind === "variable");
    if (!holder?.record || !definition) return undefined;
    const declared = this.declarationOf(definition);
    return {
      type: this.resolve(declared.type, this.inside(holder, holder.record)),
      isStatic: declared.specifiers.has("static"),
      record: holder.record,
    };
  }

  private innermost({ name, scope, args, isTagged, builtin: words }: TypeName, context: Context, depth: number): Type {
    if (name === "" || name === "auto") return UNKNOWN;
    const builtin = builtinNamed(words?.startsWith(`${name} `) ? words : name);
    if (builtin) return builtin;
    if (name === "function" && scope.length === 0 && args.length === 0) return plainType(name, "scalar");
    const bound = scope.length === 0 ? context.bindings.get(name) : undefined;
    if (bound) return bound;
    const resolvedArgs = args.length === 0 ? NONE : args.map((argument) => this.resolve(argument, context, depth + 1));
    const isCpp = languageOf(context.file) === "cpp";
    const standard = this.program.settings.owners.includes(name)
      ? "unique"
      : isCpp && !scope.includes("intrusive")
        ? STANDARD_CLASSES.get(this.standardNameOf(name, scope))
        : undefined;
    const isStandard =
      standard === "unique" ||
      standard === "shared" ||
      scope[0] === "std" ||
      (standard === "iterator" && STANDARD_CLASSES.has(scope.at(-1) ?? ""));
    const written = {
      name,
      qualifier: scope.at(-1),
      mustBeIncluded: standard !== undefined,
      isTemplate: args.length > 0,
      isTagged,
    };
    const definition = isStandard ? undefined : this.find(written, context, depth);
    if (!definition) {
      const isHandle = !isCpp || (args.length === 0 && (name.endsWith("_t") || isShouted(name)));
      const base =
        (standard === "iterator" && !isStandard ? undefined : standard) ??
        (isHandle ? "scalar" : name === "Status" ? "status" : "unknown");
      return plainType(name, base, { args: resolvedArgs });
    }
    if (definition.kind === "enum") return plainType(name, "scalar");
    if (definition.kind === "class") {
      const record = this.classOf(definition);
      return plainType(name, isCpp ? categoryOfClass(this.program, record) : "record", { args: resolvedArgs, record });
    }
    const { target, parameters } = aliasOf(this.program, definition);
    // A tag that led to its own typedef has no definition in reach.
    if (target.name === name && target.scope.length === 0 && (isTagged || !target.isTagged))
      return plainType(name, "record", { pointers: isTagged ? 0 : target.pointers });
    const outer = this.contextOf(definition, NO_BINDINGS, depth + 1);
    const own = bind(
      [...parameters, ...(outer.record ? this.headOf(outer.record).templateParameters : [])],
      resolvedArgs,
    );
    // A member alias such as `using pointer = T*` means the `T` of the class that it is used in.
    const isMember = outer.record !== undefined && outer.record === context.record && parameters.length === 0;
    const bindings = isMember && scope.length === 0 ? new Map([...own, ...context.bindings]) : own;
    return this.resolve(target, { ...outer, bindings }, depth + 1);
  }

  private standardNameOf(name: string, scope: string[]): string {
    const { models } = this.program;
    return (
      (scope.length > 0 ? models.likeClass(`${scope.at(-1)}::${name}`) : undefined) ?? models.likeClass(name) ?? name
    );
  }

  private find(written: WrittenName, context: Context, depth: number): Definition | undefined {
    const { name, qualifier } = written;
    for (
      let record = qualifier ? undefined : context.record;
      record;
      record = this.contextOf(record.definition).record
    ) {
      if (record.name === name) return record.definition;
      const member = this.declaring(typeOfClass(record), name, depth + 1)
        ?.record?.named(name)
        .find(isType);
      if (member) return member;
      if (record.definition.parent?.kind !== "class") break;
    }
    return typeSeenFrom(this.program, context.file, written);
  }
}

export function bind(parameters: string[], args: Type[]): ReadonlyMap<string, Type> {
  return parameters.length === 0
    ? NO_BINDINGS
    : new Map(parameters.map((name, index) => [name, args[index] ?? UNKNOWN]));
}

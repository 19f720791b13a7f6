/** Resolves written types through aliases, templates and base classes. */
import { best, cached, lastOf, NONE, remembered } from "../core/collections.js";
import type { CodeIndex } from "../index/code-index.js";
import type { Definition, IndexedFile } from "../index/definition.js";
import type { TypeName } from "../syntax/ast.js";
import { parseType, parseVariable, templateParameterName, typeNamed } from "../syntax/declarations.js";
import { closingIndex, isShouted, splitAtCommas } from "../syntax/tokens.js";
import { ClassInfo } from "./class-info.js";
import { languageOf, type FrontEnd } from "./front-end.js";
import { isHeader, type Includes } from "./includes.js";
import { STANDARD_CLASSES } from "./standard-types.js";
import { plainType, UNKNOWN, withDeclarator, type Category, type Type } from "./type.js";

/** Where a name is written. */
export interface Context {
  file: IndexedFile;
  /** The enclosing class. */
  record: ClassInfo | undefined;
  /** Template parameters and local aliases. */
  bindings: ReadonlyMap<string, Type>;
}

interface Field {
  type: Type;
  isStatic: boolean;
  record: ClassInfo;
}

const NO_BINDINGS: ReadonlyMap<string, Type> = new Map();

const BUILTIN =
  /^(void|int|char|long|short|unsigned|signed|float|double|bool|_Bool|s?size_t|u?int(\d+|ptr|max)_t|wchar_t|ptrdiff_t|off_t|time_t)$/;
const MAX_ALIAS_DEPTH = 12;
const MAX_LINEAGE = 24;

const builtinNamed = remembered((name) => (BUILTIN.test(name) ? plainType(name, "scalar") : undefined));

export class Types {
  private readonly classes = new Map<Definition, ClassInfo>();
  private readonly found = new Map<IndexedFile, Map<string, Definition | undefined>>();
  private readonly aliases = new Map<Definition, { target: TypeName; parameters: string[] }>();
  private readonly lineages = new Map<ClassInfo, Type[]>();
  private readonly classTypes = new Map<ClassInfo, Type>();
  private readonly fields = new Map<ClassInfo, Map<string, Field | undefined>>();
  private readonly categories = new Map<ClassInfo, Category>();

  constructor(
    private readonly index: CodeIndex,
    private readonly includes: Includes,
    private readonly frontEnd: FrontEnd,
    private readonly owners: string[],
  ) {}

  classOf(definition: Definition): ClassInfo {
    return cached(this.classes, definition, () => new ClassInfo(definition, this.frontEnd));
  }

  /** The context of the names in a definition. */
  contextOf(definition: Definition, bindings = NO_BINDINGS): Context {
    const { file, parent, qualifier } = definition;
    const record =
      parent?.kind === "class" ? this.classOf(parent) : qualifier ? this.named(qualifier, file).record : undefined;
    return { file, record, bindings };
  }

  named(name: string, file: IndexedFile): Type {
    return this.resolve(typeNamed(name), { file, record: undefined, bindings: NO_BINDINGS });
  }

  typeOfClass(record: ClassInfo): Type {
    return cached(this.classTypes, record, () => plainType(record.name, "record", { record }));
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
    return type;
  }

  /** All the classes that `record` inherits from, nearest first. One that is out of reach has no `record`. */
  bases(record: ClassInfo): Type[] {
    const known = this.lineages.get(record);
    if (known) return known;
    this.lineages.set(record, []);
    const direct = this.directBases(record);
    const all = [...direct, ...direct.flatMap((base) => (base.record ? this.bases(base.record) : []))].slice(
      0,
      MAX_LINEAGE,
    );
    this.lineages.set(record, all);
    return all;
  }

  directBases(record: ClassInfo): Type[] {
    const context = this.contextOf(record.definition, bind(record.head.templateParameters, []));
    return record.head.bases
      .map((base) => this.resolve(base, context))
      .map((base) => (base.record === record ? UNKNOWN : base));
  }

  /** The class itself or its nearest base that has a member of this name. */
  declaring(type: Type, name: string): Type | undefined {
    if (!type.record || type.record.named(name).length > 0) return type.record && type;
    return this.bases(type.record).find(({ record }) => record?.named(name).length);
  }

  /** The context of the members of `type`, with its template arguments bound. */
  inside(type: Type, record: ClassInfo): Context {
    return { file: record.definition.file, record, bindings: bind(record.head.templateParameters, type.args) };
  }

  field(type: Type, name: string): Field | undefined {
    if (!type.record || type.args.length > 0) return this.findField(type, name);
    const known = cached(this.fields, type.record, () => new Map<string, Field | undefined>());
    return cached(known, name, () => this.findField(type, name));
  }

  private findField(type: Type, name: string): Field | undefined {
    const holder = this.declaring(type, name);
    const definition = holder?.record?.named(name).find(({ kind }) => kind === "variable");
    if (!holder?.record || !definition) return undefined;
    const declared = holder.record.declarationOf(definition);
    return {
      type: this.resolve(declared.type, this.inside(holder, holder.record)),
      isStatic: declared.specifiers.has("static"),
      record: holder.record,
    };
  }

  private innermost({ name, scope, args }: TypeName, context: Context, depth: number): Type {
    if (name === "" || name === "auto") return UNKNOWN;
    const builtin = builtinNamed(name);
    if (builtin) return builtin;
    if (name === "function" && scope.length === 0 && args.length === 0) return plainType(name, "scalar");
    const bound = scope.length === 0 ? context.bindings.get(name) : undefined;
    if (bound) return bound;
    const resolvedArgs = args.length === 0 ? NONE : args.map((argument) => this.resolve(argument, context, depth + 1));
    const isCpp = languageOf(context.file) === "cpp";
    const standard = this.owners.includes(name) ? "unique" : isCpp ? STANDARD_CLASSES.get(name) : undefined;
    const isStandard =
      standard === "unique" ||
      standard === "shared" ||
      scope[0] === "std" ||
      (standard === "iterator" && STANDARD_CLASSES.has(scope.at(-1) ?? ""));
    const definition = isStandard ? undefined : this.find(name, lastOf(scope), context, standard !== undefined);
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
      return plainType(name, isCpp ? this.categoryOfClass(record) : "record", { args: resolvedArgs, record });
    }
    const { target, parameters } = cached(this.aliases, definition, () => this.readAlias(definition));
    if (target.name === name && target.scope.length === 0)
      return plainType(name, "record", { pointers: target.pointers });
    const outer = this.contextOf(definition);
    const bindings = bind([...parameters, ...(outer.record?.head.templateParameters ?? [])], resolvedArgs);
    return this.resolve(target, { ...outer, bindings }, depth + 1);
  }

  private find(
    name: string,
    qualifier: string | undefined,
    context: Context,
    mustBeIncluded: boolean,
  ): Definition | undefined {
    const isType = ({ kind }: Definition): boolean => kind === "class" || kind === "alias" || kind === "enum";
    for (
      let record = qualifier ? undefined : context.record;
      record;
      record = this.contextOf(record.definition).record
    ) {
      if (record.name === name) return record.definition;
      const member = this.declaring(this.typeOfClass(record), name)?.record?.named(name).find(isType);
      if (member) return member;
      if (record.definition.parent?.kind !== "class") break;
    }
    const known = cached(this.found, context.file, () => new Map<string, Definition | undefined>());
    return cached(known, qualifier ? `${qualifier}::${name}` : name, () => {
      const all = this.index
        .globals(name)
        .filter((candidate) => isType(candidate) && (candidate.file === context.file || isHeader(candidate.file.path)));
      const isNested = ({ parent }: Definition): boolean => parent?.kind === "class";
      const inScope = qualifier ? all.filter(({ parent }) => parent?.name === qualifier) : [];
      const visible =
        inScope.length > 0
          ? inScope
          : all.filter(
              (candidate) =>
                !isNested(candidate) ||
                (!qualifier && candidate.kind === "class" && (candidate.file === context.file || all.length === 1)),
            );
      const near = mustBeIncluded
        ? visible.filter(({ file }) => file === context.file || this.includes.of(context.file).includes(file))
        : this.includes.nearest(visible, context.file);
      const named = this.frontEnd.preferCompiled(near.filter((candidate) => candidate.name === name));
      const [chosen] = best(named, ({ kind }) => Number(kind === "class"));
      // `typedef struct x x;` in one header, and the struct in another.
      return chosen?.kind === "alias" && chosen.text.includes(`struct ${name} `)
        ? (this.includes.nearest(
            visible.filter(({ kind }) => kind === "class"),
            context.file,
          )[0] ?? chosen)
        : chosen;
    });
  }

  private readAlias(alias: Definition): { target: TypeName; parameters: string[] } {
    const tokens = this.frontEnd.declarationTokens(alias);
    const using = tokens.findIndex(({ text }) => text === "using");
    if (using < 0) return { target: parseVariable(tokens, alias.name).type, parameters: [] };
    const list = tokens[0]?.text === "template" ? tokens.slice(2, closingIndex(tokens, 1)) : [];
    return {
      target: parseType(tokens.slice(using + 3, -1)),
      parameters: splitAtCommas(list, true).map(templateParameterName),
    };
  }

  private categoryOfClass(record: ClassInfo): Category {
    return cached(this.categories, record, () => {
      if (
        /(Status|Result)$/.test(record.name) &&
        record.head.templateParameters.length === 0 &&
        (record.name.endsWith("Status") || record.fields.length <= 2) &&
        ["ok", "OK", "IsOK"].some((name) => record.methods(name).length > 0)
      )
        return "status";
      if (
        record.fields.length > 3 ||
        record.methods("data").length === 0 ||
        record.methods(`~${record.name}`).length > 0
      )
        return "record";
      const fields = record.fields
        .map((field) => record.declarationOf(field))
        .filter(({ specifiers }) => !specifiers.has("static"));
      const [pointer, length] = fields.map(({ type }) => type).sort((a, b) => b.pointers - a.pointers);
      const isView =
        fields.length === 2 &&
        pointer?.pointers === 1 &&
        length?.pointers === 0 &&
        /size|int|long|unsigned/.test(length.name);
      return isView && record.head.bases.length === 0 ? "view" : "record";
    });
  }
}

export function bind(parameters: string[], args: Type[]): ReadonlyMap<string, Type> {
  return parameters.length === 0
    ? NO_BINDINGS
    : new Map(parameters.map((name, index) => [name, args[index] ?? UNKNOWN]));
}
